#include "fuzz/protocol/results.hpp"

#include <fmt/core.h>

#include <array>

#include "fuzz/case/npy.hpp"

namespace wf {
namespace {

constexpr std::array parts{&Oracle::Bounds::values, &Oracle::Bounds::allowances,
                           &Oracle::Bounds::rules, &Oracle::Bounds::bits};

std::string file_name(std::size_t result, std::size_t part) {
  return fmt::format("{}.{}.npy", result, part);
}

}  // namespace

Json send_results(const std::vector<WantedResult>& results, const std::filesystem::path& folder) {
  Json::Array all;
  for (const auto& [name, is_gradient, dtype, bounds] : results) {
    for (std::size_t part = 0; part < parts.size(); ++part) {
      write_npy(folder / file_name(all.size(), part), bounds.*parts[part]);
    }
    all.push_back(
        Json::object({{"name", name}, {"gradient", is_gradient}, {"dtype", name_of(dtype)}}));
  }
  return all;
}

std::vector<WantedResult> receive_results(const Json& json, const std::filesystem::path& folder) {
  std::vector<WantedResult> results;
  for (const Json& item : json.items()) {
    WantedResult result{item.at("name").text(), item.at("gradient").flag(),
                        dtype_named(item.at("dtype").text()).value()};
    for (std::size_t part = 0; part < parts.size(); ++part) {
      result.bounds.*parts[part] = read_npy(folder / file_name(results.size(), part));
    }
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace wf
