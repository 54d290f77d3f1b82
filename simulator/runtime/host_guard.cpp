#include "simulator/runtime/host_guard.hpp"

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier): AddressSanitizer's public interface
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(std::uint64_t address, std::size_t bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(std::uint64_t address, std::size_t bytes);
[[gnu::weak]] void __asan_set_error_report_callback(void (*callback)(const char*));
[[gnu::weak]] std::uint64_t __asan_get_report_address();
[[gnu::weak]] const void* __asan_get_report_pc();
[[gnu::weak]] int __asan_get_report_access_type();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace wf::sim {
namespace {

/// Every runtime call pays for each, so further writes go unguarded.
constexpr std::size_t most_writes = 256;

const HostGuard* enabled_guard = nullptr;

}  // namespace

void HostGuard::enable(Handler handler) {
  if (!__asan_set_error_report_callback) return;
  handler_ = handler;
  enabled_guard = this;
  __asan_set_error_report_callback(on_sanitizer_report);
}

void HostGuard::add(const Write& write) {
  std::erase_if(writes_, [&](const Write& older) {
    return write.begin <= older.begin && older.end <= write.end;
  });
  if (writes_.size() < most_writes) writes_.push_back(write);
}

void HostGuard::lift() {
  for (const Write& write : writes_) {
    __asan_unpoison_memory_region(write.begin, write.end - write.begin);
  }
}

void HostGuard::restore() {
  std::erase_if(writes_,
                [&](const Write& write) { return order_.host_waited(write.stream, write.time); });
  for (const Write& write : writes_) {
    __asan_poison_memory_region(write.begin, write.end - write.begin);
  }
}

void HostGuard::on_sanitizer_report(const char* /*text*/) {
  const std::uint64_t address = __asan_get_report_address();
  for (const Write& write : enabled_guard->writes_) {
    if (enabled_guard->is_enabled() && write.begin <= address && address < write.end) {
      enabled_guard->handler_(write, address, __asan_get_report_access_type() != 0,
                              __asan_get_report_pc());
    }
  }
}

}  // namespace wf::sim
