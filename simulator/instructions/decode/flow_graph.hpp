// A function between decoding and running, and the passes that finish it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulator/engine/code.hpp"

namespace wf::sim {

/// An op whose frame slots still hold virtual register numbers in place of offsets.
struct DraftOp {
  Op op;
  Site site;
  std::vector<Slot> slots;
  bool is_copy = false;

  [[nodiscard]] std::span<Slot> dests() { return std::span(slots).first(op.dests); }
  /// The sources and the guard.
  [[nodiscard]] std::span<Slot> inputs() { return std::span(slots).subspan(op.dests); }
};

struct DraftBlock {
  std::vector<DraftOp> ops;
  /// If the last op is a branch, the first two are its `taken` and `next`. The rest are brx.idx's.
  std::vector<std::uint32_t> successors;
  EntryCount* entries = nullptr;
  std::uint32_t steps = 0;
  bool is_in_loop = false;
};

struct VirtualRegister {
  std::uint8_t lane_bytes = 4;
  bool is_temporary = false;  ///< Lives within one instruction, so a guard does not prolong it.
};

struct FlowGraph {
  std::vector<DraftBlock> blocks;  ///< The first is the entry, which nothing jumps to.
  std::vector<VirtualRegister> registers;
  std::vector<std::uint32_t> order;  ///< The reachable blocks.

  [[nodiscard]] std::vector<std::vector<std::uint32_t>> predecessors() const;
};

/// Sets `order` so that a block comes after all that can lead to it, loops aside; a loop's exits
/// come after all of it; and each loop jumps back only from its last block.
void order_blocks(FlowGraph& graph);

/// Makes the users of a copy read its source, where that cannot have changed.
void remove_copies(FlowGraph& graph);

/// Gives virtual registers offsets, sharing them where lifetimes do not overlap, so that a warp's
/// state stays in the cache. Sets the members of `code` that describe its registers.
void allocate_registers(FlowGraph& graph, Code& code);

}  // namespace wf::sim
