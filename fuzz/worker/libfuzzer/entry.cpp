// What libFuzzer and the sanitizers look for in the program itself.
#include <cstddef>
#include <cstdint>

#include "fuzz/worker/loop/fuzzer.hpp"

namespace {

/// libFuzzer treats these like the counters of host code. The simulator fills them.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used,
  gnu::retain]] alignas(64) std::uint8_t device_counters[1 << 14];

/// Other threads of a launcher's go untraced.
thread_local wf::fuzzer::OnComparison on_comparison = nullptr;

[[gnu::always_inline]] inline void trace(std::int64_t constant, std::int64_t value) {
  if (on_comparison != nullptr)
    on_comparison(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)), value, constant);
}

}  // namespace

extern "C" {

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  wf::fuzzer::initialize({*argv, static_cast<std::size_t>(*argc)}, device_counters, on_comparison);
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return wf::fuzzer::test_one_input({data, size}) ? 0 : -1;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                    unsigned seed) {
  return wf::fuzzer::mutate({data, max_size}, size, seed);
}

// The linker sends traced comparisons here. libFuzzer's own handlers are slow, and serve only its
// own mutations, which are not used.
// NOLINTBEGIN(bugprone-reserved-identifier): the linker's own names for them.
void __wrap___sanitizer_cov_trace_const_cmp4(std::int32_t a, std::int32_t b) { trace(a, b); }
void __wrap___sanitizer_cov_trace_const_cmp8(std::int64_t a, std::int64_t b) { trace(a, b); }
void __wrap___sanitizer_cov_trace_const_cmp1() {}
void __wrap___sanitizer_cov_trace_const_cmp2() {}
void __wrap___sanitizer_cov_trace_cmp1() {}
void __wrap___sanitizer_cov_trace_cmp2() {}
void __wrap___sanitizer_cov_trace_cmp4() {}
void __wrap___sanitizer_cov_trace_cmp8() {}
void __wrap___sanitizer_cov_trace_switch() {}
// NOLINTEND(bugprone-reserved-identifier)

// The CUDA driver maps memory in AddressSanitizer's shadow gap. Leak checks, allocation stacks and
// a large quarantine would cost more time and memory than the rest of a small case.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer's own name for it.
const char* __asan_default_options() {
  return "protect_shadow_gap=0:detect_leaks=0:malloc_context_size=0:quarantine_size_mb=1:"
         "thread_local_quarantine_size_kb=64:allocator_may_return_null=1:handle_abort=1:"
         "handle_sigill=1:handle_sigtrap=1:allow_addr2line=1";
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer's own name for it.
const char* __ubsan_default_options() { return "print_stacktrace=1"; }
}
