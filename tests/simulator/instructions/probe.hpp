// Runs single instructions, and small kernels, on the simulator.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/simulator/tier.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf::sim::test {

using Words = std::vector<std::uint64_t>;

/// The results of a form from the recorder's table. `operands` holds the sources of one case after
/// another, as bits. Throws std::runtime_error for a fault.
Words run_form(std::string_view form, Words operands, Tier tier = Tier::compiled);

/// One case.
inline std::uint64_t result_of(std::string_view form, Words sources) {
  return run_form(form, std::move(sources)).front();
}

struct WarpRun {
  std::vector<std::uint32_t> out;
  std::vector<ByteState> states;  ///< Of each byte of `out`.
  std::optional<Fault> fault;
};

struct Conditions {
  unsigned capability = 90;
  Schedule schedule;
};

/// Runs `statements` in one warp. They may use the registers `in` and `out` (global addresses),
/// `lane`, r0 to r63 and d0 to d15. `in` holds `words`, and is followed by as many unwritten ones.
WarpRun run_warp(std::string_view statements, const std::vector<std::uint32_t>& words,
                 std::size_t out_words, const Conditions& conditions = {});

/// The mnemonics in `statements` that cannot be run.
std::vector<std::string> unsupported_in(std::string_view statements);

}  // namespace wf::sim::test
