// A function as it is parsed, and as it is decoded for one kernel.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/engine/op.hpp"
#include "simulator/ptx/module.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf::sim {

class Module;

/// How often a basic block was entered, by any kernel and under any patch. Like the fuzzer's
/// counters, it is shared by all executors.
struct EntryCount {
  std::uint64_t hits = 0;
  std::uint64_t last_case = 0;
};

struct FunctionSource {
  Module* module = nullptr;
  std::uint32_t index = 0;
  const ptx::Function* syntax = nullptr;
  ptx::Body body;
  /// The first instruction of each basic block. The last block is the `ret` after the body.
  std::vector<std::uint32_t> leaders;
  std::vector<EntryCount> entry_counts;
  EntryCount added_blocks;  ///< Of those that decoding adds.

  [[nodiscard]] std::uint32_t block_of(std::uint32_t instruction) const;
};

/// What an op needs only when something goes wrong or is traced.
struct Site {
  const Place* place = nullptr;   ///< Never null.
  bool is_users = false;          ///< False in a library's function that was not inlined.
  bool makes_floats = false;      ///< Its first result is a floating-point number that it computed.
  std::uint32_t instruction = 0;  ///< In `ptx::Body::instructions`.
  Traits traits;
  std::string_view mnemonic;
};

struct BasicBlock {
  const Op* first = nullptr;
  EntryCount* entries = nullptr;
  std::uint32_t steps = 0;
};

/// The state of an op with `Flow::branch`. Lanes that fail its guard go to `next`.
struct Branch {
  const BasicBlock* taken = nullptr;
  const BasicBlock* next = nullptr;
};

/// A guarded branch's three coverage counters, from `Op::counter` on. A select has the same.
enum BranchOutcome : std::uint8_t { all_jump, none_jump, some_jump };

/// The state of brx.idx.
struct JumpTable {
  const std::vector<const BasicBlock*>* targets = nullptr;
};

/// A value in the constant bank that each launch sets.
struct LaunchConstant {
  enum class Kind : std::uint8_t {
    parameter,     ///< `index` is its offset.
    block_extent,  ///< `index` is the axis.
    grid_extent,
    sm_count,
    dynamic_shared_bytes,
    total_shared_bytes,
    workspace,  ///< `index` is 0 for the low half of the address.
    grid_id,
    contracts,  ///< `Schedule::contract`, as a predicate.
  };

  Kind kind = Kind::parameter;
  std::uint32_t index = 0;
  Slot slot;
};

struct LocalArray {
  std::uint32_t offset = 0;  ///< In each thread's part of the frame's local memory.
  std::uint32_t size = 0;
};

/// Running it changes nothing in it.
struct Code {
  /// Registers come in units of 32 four-byte lanes. One with 8-byte lanes takes two.
  static constexpr std::uint32_t unit_bytes = 4 * warp_size;

  const FunctionSource* source = nullptr;
  /// In an order where running the lowest address first makes lanes reconverge.
  std::vector<Op> ops;
  std::vector<Slot> slots;
  std::vector<Site> sites;
  std::vector<BasicBlock> blocks;
  const BasicBlock* entry = nullptr;

  std::uint32_t narrow_bytes = 0;  ///< Registers with 8-byte lanes lie after these.
  std::uint32_t register_bytes = 0;
  /// How many of the first narrow and wide registers can hold a value while their lanes wait.
  std::uint32_t lasting_narrow = 0;
  std::uint32_t lasting_wide = 0;
  std::vector<Slot> read_before_written;  ///< Zeroed on entry, so that a replay is exact.
  std::vector<Slot> parameters;           ///< Their bytes, four to a register.

  /// The constant bank, with zeros for the `launch_constants`. A `Grid` fills in a copy.
  std::vector<std::byte> constants;
  std::vector<LaunchConstant> launch_constants;

  std::vector<LocalArray> locals;
  std::uint32_t local_bytes = 0;

  std::deque<std::vector<const BasicBlock*>> jump_tables;
  std::deque<std::string> unsupported;

  /// Whether a register is among the `lasting_narrow` or `lasting_wide`.
  [[nodiscard]] bool is_lasting(Slot slot) const {
    return slot.lane_bytes == 4 ? slot.offset < lasting_narrow * unit_bytes
                                : slot.offset - narrow_bytes < 2 * lasting_wide * unit_bytes;
  }
};

}  // namespace wf::sim
