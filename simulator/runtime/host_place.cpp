#include "simulator/runtime/host_place.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizers' public interface
extern "C" [[gnu::weak]] void __sanitizer_symbolize_pc(const void* pc, const char* format,
                                                       char* out, std::size_t size);

namespace wf::sim {
namespace {

bool is_users(std::string_view file) {
  constexpr std::array foreign{"/cuda_runtime.h", "/cccl/", "/include/c++/", ".cudafe1."};
  return std::ranges::none_of(
      foreign, [&](const char* part) { return file.find(part) != std::string_view::npos; });
}

}  // namespace

Place host_place(const void* return_address) {
  if (!__sanitizer_symbolize_pc || !return_address) return {};
  // One zero-terminated string for each inlined frame, the innermost first.
  std::array<char, 8192> frames{};
  __sanitizer_symbolize_pc(return_address, "%l:%s", frames.data(), frames.size() - 1);
  for (char* frame = frames.data(); *frame != 0; frame += std::strlen(frame) + 1) {
    char* colon = nullptr;
    const int line = std::strtol(frame, &colon, 10);
    if (line > 0 && is_users(colon + 1)) return {colon + 1, line};
  }
  return {};
}

}  // namespace wf::sim
