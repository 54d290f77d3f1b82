#include "simulator/runtime/host_place.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <span>

#include "simulator/exec/places.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizers' public interface
extern "C" [[gnu::weak]] void __sanitizer_symbolize_pc(const void* pc, const char* format,
                                                       char* out, std::size_t size);

namespace wf::sim {
namespace {

bool is_users(const std::string& file) {
  return !is_library_file(file) && file.find(".cudafe1.") == std::string::npos;
}

const void* object_of(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info.dli_fbase;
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

Place calling_place(const void* return_address) {
  Place place = host_place(return_address);
  if (place.line != 0 || !__sanitizer_symbolize_pc) return place;
  std::array<void*, 64> stack{};
  for (const void* frame : std::span(stack).first(backtrace(stack.data(), stack.size()))) {
    if (place.line == 0 && object_of(frame) == object_of(return_address)) place = host_place(frame);
  }
  return place;
}

}  // namespace wf::sim
