#include "tests/hardware/recorder/recording.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <charconv>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "tests/hardware/recorder/edge_operands.hpp"

namespace wf::recorder {
namespace {

using Words = std::vector<std::uint64_t>;

constexpr std::string_view heading = "warpfuzz instruction recording, format 1";
constexpr std::string_view device_label = "device: ";

void check(cudaError_t error, std::string_view what) {
  if (error == cudaSuccess) return;
  throw std::runtime_error(fmt::format("{}: {}", what, cudaGetErrorString(error)));
}

using DeviceWords = std::unique_ptr<void, decltype(&cudaFree)>;

DeviceWords allocate(std::size_t words) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, 8 * words), "cudaMalloc");
  return {memory, cudaFree};
}

/// Nothing if the device's compiler refuses the form, as it does one from a later architecture.
std::optional<Words> run(const Form& form, std::string_view target, void* in, void* out) {
  const std::string module = probe_module(form, target);
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  const Words operands = edge_operands(form);
  void* arguments[] = {static_cast<void*>(&in), static_cast<void*>(&out)};
  check(cudaMemcpy(in, operands.data(), 8 * operands.size(), cudaMemcpyHostToDevice), form.name);

  // With lazy loading, any of these three calls may be the one that compiles.
  cudaError_t error =
      cudaLibraryLoadData(&library, module.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  const std::unique_ptr<CUlib_st, decltype(&cudaLibraryUnload)> unload(library, cudaLibraryUnload);
  if (error == cudaSuccess) error = cudaLibraryGetKernel(&kernel, library, "probe");
  if (error == cudaSuccess) error = cudaLaunchKernel(kernel, 1, cases_per_form, arguments, 0, {});
  if (error == cudaErrorInvalidPtx) return std::nullopt;
  check(error, form.name);

  Words results(cases_per_form);
  check(cudaMemcpy(results.data(), out, 8 * results.size(), cudaMemcpyDeviceToHost), form.name);
  return results;
}

std::optional<Words> read_results(std::istream& words) {
  Words results;
  for (std::string word; words >> word;) {
    std::uint64_t bits = results.empty() ? 0 : results.back();
    const char* const end = word.data() + word.size();
    const auto [stop, error] = std::from_chars(word.data(), end, bits, 16);
    if (word != "=" && (stop != end || error != std::errc{})) return std::nullopt;
    results.push_back(bits);
  }
  return results.size() == cases_per_form ? std::optional(results) : std::nullopt;
}

bool read_line(std::istream& in, std::string& line) {
  if (!std::getline(in, line)) return false;
  if (line.ends_with('\r')) line.pop_back();
  return true;
}

}  // namespace

Recording record() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0), "no GPU");
  // The "a" targets have every instruction of their architecture.
  const std::string target =
      fmt::format("sm_{}{}{}", device.major, device.minor, device.major >= 9 ? "a" : "");
  Recording recording{.device = fmt::format("{} ({})", std::string(device.name), target)};
  const DeviceWords in = allocate(4 * cases_per_form);
  const DeviceWords out = allocate(cases_per_form);
  for (const Form& form : all_forms()) {
    if (auto results = run(form, target, in.get(), out.get())) {
      recording.results[form.name] = std::move(*results);
    }
  }
  if (recording.results.empty()) throw std::runtime_error("the device refused every form");
  return recording;
}

void write_recording(std::ostream& out, const Recording& recording) {
  out << heading << '\n' << device_label << recording.device << '\n';
  for (const auto& [name, results] : recording.results) {
    out << name;
    for (std::size_t i = 0; i < results.size(); ++i) {
      out << (i > 0 && results[i] == results[i - 1] ? " =" : fmt::format(" {:x}", results[i]));
    }
    out << '\n';
  }
}

Recording read_recording(std::istream& in) {
  std::string line;
  if (!read_line(in, line) || !line.ends_with(heading)) {
    throw std::runtime_error(fmt::format("line 1: expected '{}'", heading));
  }
  if (!read_line(in, line) || !line.starts_with(device_label)) {
    throw std::runtime_error("line 2: expected the device's name");
  }
  Recording recording{.device = line.substr(device_label.size())};
  for (int number = 3; read_line(in, line); ++number) {
    std::istringstream words(line);
    std::string name;
    if (!(words >> name)) continue;
    const std::optional<Words> results = read_results(words);
    if (!results) {
      throw std::runtime_error(
          fmt::format("line {}: expected {} hexadecimal results", number, cases_per_form));
    }
    recording.results[name] = *results;
  }
  if (recording.results.empty()) throw std::runtime_error("line 3: expected a form");
  return recording;
}

}  // namespace wf::recorder
