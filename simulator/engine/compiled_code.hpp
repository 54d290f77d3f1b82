// What the JIT asks of the compiler in instructions/compile/, and what it gets.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "simulator/engine/code.hpp"

namespace wf::sim {

struct Warp;

/// A vector register holds a quarter of a warp's 32-bit lanes, and two hold one of 64-bit lanes.
inline constexpr unsigned quarters = 4;
inline constexpr unsigned vector_bytes = 32;

/// What one executor's compiled code shares.
struct alignas(vector_bytes) Workspace {
  using Vector = std::array<std::uint64_t, 4>;

  std::array<Vector, quarters> idle{};  ///< The top bit is set in each live lane that waits.
  std::array<Vector, 48> constants{};
  std::size_t constant_count = 0;
  std::uint64_t case_number = 0;
  std::span<std::uint8_t> counters;

  // Routines, which the first basic block brings with it.
  const void* enter = nullptr;            ///< What `Jit::run` calls.
  const void* leave = nullptr;            ///< Stops before the op in rax.
  const void* leave_at_branch = nullptr;  ///< The same for a branch, which `host::passing` take.
  /// After `host::active` has changed, goes on at the op in rax, whose `JitEntry` rcx points to.
  const void* resume = nullptr;
  /// Counts the classes of the floats whose magnitudes are in `host::scratch`, from the counter in
  /// eax on. It changes only rdx and `host::other_scratch`.
  const void* count_specials = nullptr;

  [[nodiscard]] bool gathers_coverage() const { return counters.size() > 1; }
  [[nodiscard]] const std::uint8_t* counter(const Op& op, BranchOutcome outcome) const {
    return &counters[(op.counter + outcome) & (counters.size() - 1)];
  }
};

struct EntryPoint {
  const Op* op = nullptr;
  const void* code = nullptr;
};

struct CompiledBlock {
  std::size_t bytes = 0;  ///< 0 if it did not fit.
  std::vector<EntryPoint> entry_points;
};

/// Puts code for the basic block `ops`, of the function that `warp` is running, at the start of
/// `memory`. With `is_masked`, it keeps what idle lanes have in their registers.
using Compile = CompiledBlock (*)(std::span<std::byte> memory, Workspace& workspace,
                                  const Warp& warp, std::span<const Op> ops, bool is_masked);

}  // namespace wf::sim
