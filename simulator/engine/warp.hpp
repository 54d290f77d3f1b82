// The state of a running block, its warps and their calls.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "simulator/checks/checks.hpp"
#include "simulator/engine/code.hpp"
#include "simulator/engine/definedness.hpp"
#include "simulator/engine/hang.hpp"
#include "simulator/memory/region.hpp"
#include "simulator/ptx/places.hpp"

namespace wf::sim {

class Executor;
class Grid;
struct Block;
struct Cluster;
struct JitEntry;

/// One call of one function, by some lanes of a warp.
struct CallFrame {
  const Code* code = nullptr;
  Pages registers;
  std::byte* constants = nullptr;
  JitEntry* entries = nullptr;  ///< One for each op.
  Definedness undefined;

  CallFrame* caller = nullptr;
  const Op* call = nullptr;
  unsigned depth = 0;
  LaneMask lanes = 0;  ///< Those that have not yet returned or exited.
  /// The innermost line of the user's that led here, or null.
  const Place* users_call = nullptr;
  Region locals;  ///< `Code::local_bytes` for each lane.

  void enter(const Code& entered, std::byte* constant_bank, JitEntry* jit_entries);
  /// The user's line for `op`.
  [[nodiscard]] const Place* place(const Op& op) const {
    if (users_call == nullptr) [[likely]] {
      return op.site->place;
    }
    return op.site->is_users ? op.site->place : users_call;
  }
};

enum class Wait : std::uint8_t {
  nothing,
  others,  ///< It spins, and runs again when the others have had a turn.
  lanes,   ///< In a shuffle, vote or the like.
  barrier,
};

/// Lanes that are at one place and not running.
struct Path {
  const Op* next = nullptr;
  CallFrame* frame = nullptr;
  LaneMask lanes = 0;
  Wait wait = Wait::nothing;

  /// Member by member: a wide copy of narrow, recent stores stalls the CPU.
  void assign(const Path& other) {
    next = other.next;
    lanes = other.lanes;
    frame = other.frame;
    wait = other.wait;
  }
  /// The op that a path waits in.
  [[nodiscard]] const Op& op() const { return next[-1]; }
};

/// Each lane's bytes, side by side.
struct alignas(32) Stage {
  static constexpr unsigned widest = 16;

  std::array<std::byte, (warp_size + 2) * widest> bytes;
};

/// One warp's cp.async, read already and not yet written. The arrays are by lane.
struct PendingCopy {
  struct UndefinedBytes {
    std::array<std::uint8_t, Stage::widest> bits{};
    OriginId origin = no_origin;
  };

  Stage data{};
  alignas(32) std::array<std::uint32_t, warp_size> bases{};  ///< Of the shared addresses.
  std::array<std::uint32_t, warp_size> groups{};
  /// The number of the first `CopyArrival` that stands for it, or 0.
  std::array<std::uint32_t, warp_size> arrivals{};
  std::vector<UndefinedBytes> undefined;  ///< Empty if none has any.
  const Op* op = nullptr;
  LaneMask lanes = 0;  ///< Those that have not landed.
};

/// A cp.async.mbarrier.arrive whose phase nobody has seen the end of.
struct CopyArrival {
  std::uint64_t mbarrier = 0;
  std::uint32_t number = 0;
  std::uint8_t warp = 0;
  bool phase = false;
  std::uint8_t lane = 0;
};

/// `Warp::meeting` where there is none.
inline constexpr std::uintptr_t past_all_ops = UINTPTR_MAX;

struct Warp : Registers {
  std::uint8_t index = 0;
  /// Set by a control op that has put lanes in `paths`.
  bool must_reschedule = false;
  /// Set, with `on_slow_path`, by an op after which other warps are to run.
  bool must_yield = false;
  bool counts_entries = true;  ///< `BasicBlock::entries`, which all threads share.
  LaneMask active = 0;
  const Op* preempted = nullptr;  ///< Where the active lanes go on after that.
  const Op* meeting = nullptr;    ///< The first op at which the running lanes could meet others.
  CallFrame* frame = nullptr;
  Grid* grid = nullptr;
  Executor* executor = nullptr;
  Checks* checks = nullptr;
  Block* block = nullptr;
  std::uint64_t steps = 0;
  /// The operands of the barrier that lanes reached last.
  std::uint32_t barrier = 0;
  std::uint32_t barrier_threads = 0;
  LoopWatch watch;

  unsigned path_count = 0;
  std::array<Path, warp_size> path_storage;
  CallFrame kernel_frame;

  std::vector<PendingCopy> copies;
  std::array<std::uint32_t, warp_size> committed_groups{};

  [[nodiscard]] std::span<Path> paths() { return {path_storage.data(), path_count}; }
  [[nodiscard]] std::span<const Path> paths() const { return {path_storage.data(), path_count}; }
  /// Adds a path, or joins one that is alike.
  [[gnu::always_inline]] void park(Path path) {
    for (Path& other : paths()) {
      if (other.next == path.next && other.frame == path.frame && other.wait == path.wait) {
        other.lanes |= path.lanes;
        return;
      }
    }
    path_storage[path_count++].assign(path);
  }
  /// From a control op: stops `lanes` of the running ones, which go on at `next`.
  [[gnu::always_inline]] void suspend(const Op* next, LaneMask lanes, Wait wait = Wait::nothing) {
    active &= ~lanes;
    must_reschedule = true;
    park({next, frame, lanes, wait});
  }
  /// Makes those of `lanes` that wait ready to run.
  void wake(LaneMask lanes) {
    if (path_count != 1 || (path_storage[0].lanes & ~lanes) != 0) return wake_among_paths(lanes);
    path_storage[0].wait = Wait::nothing;
  }
  void wake_among_paths(LaneMask lanes);
  void remove_path(Path& path) {
    if (const Path& last = path_storage[--path_count]; &last != &path) path.assign(last);
  }

  /// The registers that `other` sees.
  [[nodiscard]] Registers view(const CallFrame& other) const {
    return {.banks = {other.registers.data(), other.constants, banks[2], banks[3]}};
  }
  /// Records undefined bits in a register of any frame.
  void set_undefined(CallFrame& owner, Slot slot, unsigned lane, Undefined undefined) {
    owner.undefined.set(slot, lane, undefined);
    if (undefined && &owner == frame) on_slow_path = true;
  }

  [[nodiscard]] LaneMask exited() const { return gone & kernel_frame.lanes; }
  [[nodiscard]] Actor actor() const;
  [[nodiscard]] const Place* place(const Op& op) const { return frame->place(op); }
  [[nodiscard]] ThreadName thread(unsigned lane) const;
  /// A fault of `lane` at `op` of the running call.
  [[nodiscard]] Fault fault(FaultKind kind, const Op& op, unsigned lane,
                            const std::string& what) const;
};

/// One op of one warp, as the checks see it.
class OpContext final : public Context {
 public:
  OpContext(const Warp& warp, const CallFrame& frame, const Op& op)
      : warp_(warp), frame_(frame), op_(op) {}
  OpContext(const Warp& warp, const Op& op) : OpContext(warp, *warp.frame, op) {}
  OpContext(const Warp& warp, const Path& path) : OpContext(warp, *path.frame, path.op()) {}

  [[nodiscard]] Actor actor() const override;
  [[nodiscard]] const Place* place() const override { return frame_.place(op_); }
  [[nodiscard]] std::uint64_t id() const override;
  [[nodiscard]] const std::string& kernel() const override;
  [[nodiscard]] std::vector<Frame> stack() const override;
  [[nodiscard]] ThreadName thread(Actor actor, unsigned lane) const override;

 private:
  const Warp& warp_;
  const CallFrame& frame_;
  const Op& op_;
};

/// The engine's own handlers only ever get a warp.
inline Warp& warp_of(Registers& registers) { return static_cast<Warp&>(registers); }

struct Barrier {
  LaneMask arrived = 0;  ///< Bit i stands for warp i.
  LaneMask waiting = 0;
  std::uint32_t arrivals = 0;
  bool reduces = false;
  const Op* first_op = nullptr;  ///< Of the first warp that waits in a __syncthreads.
  std::uint32_t threads = 0;     ///< How many it expects. 0 for all that have not exited.
};

struct Block {
  static constexpr unsigned barrier_count = 16;

  std::uint32_t linear_index = 0;
  ptx::Extents index{};
  unsigned warp_count = 0;
  LaneMask live = 0;   ///< Bit i stands for warp i.
  LaneMask ready = 0;  ///< Those that are not waiting at a barrier.
  BlockState checked;
  std::array<Barrier, barrier_count> barriers;
  std::uint32_t used_barriers = 0;  ///< Bit i is set if barrier i may have arrivals.
  std::vector<CopyArrival> copy_arrivals;
  std::uint32_t last_copy_arrival = 0;
  std::uint64_t launch = 0;          ///< The one that it was last set up for.
  std::shared_ptr<Cluster> cluster;  ///< Null unless `Kernel::has_compact_shared`.
  unsigned rank = 0;                 ///< In that.
  unsigned shared_count = 0;
  unsigned spaced_count = 0;  ///< The same, or 0 if their addresses are compact.
  std::vector<Region> shared;
  std::vector<Warp> warp_storage;
  Pages bank;

  [[nodiscard]] std::span<Warp> warps() { return {warp_storage.data(), warp_count}; }
  [[nodiscard]] std::span<const Warp> warps() const { return {warp_storage.data(), warp_count}; }
};

inline Actor Warp::actor() const { return {block->linear_index, index}; }

/// Runs the warp until no lane can go on, or it is preempted. Returns whether some are spinning.
bool run_warp(Warp& warp);

}  // namespace wf::sim
