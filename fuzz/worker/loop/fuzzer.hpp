// A fuzz program's life under libFuzzer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace wf::fuzzer {

/// Gets a comparison of the host code's with a constant.
using OnComparison = void (*)(std::uintptr_t site, std::int64_t value, std::int64_t constant);

/// Reads the --wf-* flags. With --wf-serve it answers requests and never returns. It sets `hook`
/// while it wants the host code's comparisons.
void initialize(std::span<char* const> arguments, std::span<std::uint8_t> extra_counters,
                OnComparison& hook);

/// Whether the input may join the corpus.
bool test_one_input(std::span<const std::uint8_t> choices);

std::size_t mutate(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed);

}  // namespace wf::fuzzer
