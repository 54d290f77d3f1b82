// Compiles the basic blocks that one executor runs often, and runs them.
//
// The interpreter is the definition. Compiled code leaves the same bits in every register that is
// read again, counts the same steps and coverage, and runs only while no register is undefined.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "simulator/engine/compiled_code.hpp"
#include "simulator/engine/warp.hpp"

namespace wf::sim {

/// Where a warp's ops have stopped running, compiled or not.
struct Stop {
  const Op* op = nullptr;  ///< The first that has not run.
  LaneMask jumping = 0;    ///< The lanes that pass its guard, if it is a branch.
  bool is_at_branch = false;
};

/// One op's compiled code: for a warp whose live lanes all run, and for one where some wait.
struct JitEntry {
  std::array<const void*, 2> code{};  ///< Null unless it can be entered at this op.
  std::array<std::uint16_t, 2> visits{};
  bool starts_block = false;
};

class Jit {
 public:
  /// Drops all code if it was made for other kernels or counters, or has filled its memory.
  void begin_launch(const Grid& grid, std::span<std::uint8_t> counters);
  /// One for each op. They last until the next launch begins.
  JitEntry* entries(const Code& code);

  /// The code that runs the warp's active lanes from `op` on, or null.
  [[gnu::always_inline]] const void* code_at(const Warp& warp, const Op& op) {
    JitEntry& entry = warp.frame->entries[&op - warp.frame->code->ops.data()];
    const bool is_masked = (warp.active | warp.gone) != all_lanes;
    if (entry.code[is_masked] == nullptr && entry.visits[is_masked]++ == compile_after_)
      compile(warp, op, is_masked);
    return entry.code[is_masked];
  }

  /// Throws what a handler throws.
  [[gnu::always_inline]] Stop run(Warp& warp, const void* code) {
    using Enter = Stop (*)(Warp&, const void*);
    const Stop stop = reinterpret_cast<Enter>(const_cast<void*>(workspace_.enter))(warp, code);
    if (thrown_) [[unlikely]] {
      std::rethrow_exception(std::exchange(thrown_, nullptr));
    }
    return stop;
  }

  /// Since it was made.
  [[nodiscard]] std::uint64_t compiled_blocks() const { return compiled_blocks_; }

  /// How compiled code, which exceptions cannot pass through, runs a handler. Returns null if that
  /// code may go on, and else the next op.
  static const Op* run_handler(Warp& warp, const Op& op, LaneMask lanes) noexcept;

 private:
  void compile(const Warp& warp, const Op& op, bool is_masked);
  /// Gives no entry points if there is no room, or the host does not let a program make code.
  CompiledBlock add_code(const Warp& warp, std::span<const Op> ops, bool is_masked);

  std::exception_ptr thrown_;
  std::uint32_t compile_after_ = 0;
  Workspace workspace_;
  std::unordered_map<const Code*, std::vector<JitEntry>> entries_;
  std::uint64_t generation_ = 0;  ///< The program's, which that code is of.
  Pages memory_;
  std::size_t used_bytes_ = 0;
  bool is_full_ = false;
  bool is_forbidden_ = false;
  std::uint64_t compiled_blocks_ = 0;
};

}  // namespace wf::sim
