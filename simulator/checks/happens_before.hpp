// Which memory accesses are ordered before a thread's next one.
//
// The simulator runs one instruction at a time, so one clock stamps every access. Barriers and
// __syncwarp then order "everything of this block, or warp, before time t". Fences with atomics,
// named barriers and mbarriers pass such facts from warp to warp.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <memory>
#include <queue>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "simulator/checks/events.hpp"

namespace wf::sim {

using Time = std::uint64_t;

/// A vector clock, as a node of `HappensBefore`'s graph. 0 orders nothing.
using ClockId = std::uint32_t;

/// What `actor` did before `time`.
struct KnownTime {
  Actor actor;
  Time time = 0;
};

struct WarpClocks {
  Actor actor;
  Time resumed = 0;    ///< No other warp has run since.
  Time sync = 0;       ///< The last __syncwarp of all live lanes.
  Time exchanged = 0;  ///< The last shuffle or vote of all live lanes, which waits for their loads.
  Time waited = 0;     ///< Its griddepcontrol.wait, or 0.
  ClockId acquired = 0;  ///< What other warps did that is ordered before this one.
  /// Some facts that `acquired` has shown, which stay true as it grows. Without them, each poll of
  /// an mbarrier would search back through the whole launch for its initialization.
  std::vector<KnownTime> known;
  /// What the flags that it has read pass on, by the scope of the fence that would acquire it.
  std::array<ClockId, 2> observed{};
  /// What a fence has made ready for the next atomic or volatile store to pass on, by scope.
  std::array<ClockId, 2> fenced{};

  /// `lane_sync[a][b]`: what lane b did before this time is ordered before lane a. Earlier users of
  /// the warp leave old times here, which order nothing.
  using LaneTimes = std::array<std::array<Time, warp_size>, warp_size>;
  std::unique_ptr<LaneTimes> lane_sync;
};

struct BlockClocks {
  Time resumed = 0;    ///< No other block has run since.
  Time barrier = 0;    ///< The last barrier of the whole block.
  Time last_poll = 0;  ///< The last atomic or volatile read of global memory whose value is used.
  unsigned warp_count = 0;
  std::vector<WarpClocks> warp_storage;
  std::array<ClockId, 16> passed{};  ///< By barrier, of the warps that arrived and did not wait.

  [[nodiscard]] std::span<WarpClocks> warps() { return {warp_storage.data(), warp_count}; }
};

/// Its events and questions are those of the running warp.
class HappensBefore {
 public:
  /// The stamp of the next access.
  Time now = 1;

  void begin_launch();
  void begin_block(BlockClocks& block, std::uint32_t index, unsigned warps) const;
  void resume_block(BlockClocks& block) {
    block_ = &block;
    block.resumed = now;
  }
  void begin_turn(unsigned warp) {
    warp_ = &block_->warp_storage[warp];
    warp_->resumed = now;
  }
  [[nodiscard]] const WarpClocks& running() const { return *warp_; }
  [[nodiscard]] const BlockClocks& running_block() const { return *block_; }
  /// Whether anything but barriers and __syncwarp has ordered accesses in this launch.
  [[nodiscard]] bool has_clocks() const { return nodes_.size() > 1; }

  // As in `Checks`.
  void sync_lanes(LaneMask lanes, bool are_all);
  void exchange() { warp_->exchanged = now; }
  void wait_for_earlier_launch() { warp_->waited = now - 1; }
  void pass_barrier(unsigned barrier);
  void release_barrier(unsigned barrier, LaneMask waiting, bool are_all);
  void fence(Scope scope, bool acquires, bool releases);

  /// After an atomic or volatile store to `location`.
  void publish(const void* location, bool releases, Scope scope);
  /// After an atomic or volatile load from `location`.
  void observe(const void* location, bool acquires, Scope scope);
  void forget(const void* location) { published_to_device_.erase(location); }

  /// After an atomic or volatile store to global memory, and after such a load whose value is used.
  void signal();
  void poll() { block_->last_poll = now; }
  [[nodiscard]] bool has_signalled(std::uint32_t block, Time since) const {
    return block < signalled_.size() && signalled_[block] > since;
  }
  /// Whether block `other` has signalled since `time`, and this one has polled since then too.
  ///
  /// CUB's in-place algorithms load a tile, raise a flag with no fence, and let later blocks
  /// overwrite the tile. Loads whose values are in hand are over, so this much orders them.
  [[nodiscard]] bool follows_signal(std::uint32_t other, Time time) const;

  /// Whether what `other_lane` of `actor` did at `time` is ordered before `lane`.
  bool is_ordered(Actor actor, unsigned other_lane, Time time, unsigned lane);
  /// Whether any warp's griddepcontrol.wait is ordered before `lane`.
  bool follows_wait(unsigned lane);
  /// Whether it would be after a fence of device scope.
  bool lacks_only_acquire(Actor actor, Time time);

 private:
  struct Node {
    Time made = 0;
    Actor actor;
    Time warp_time = 0;   ///< The warp's accesses before this time are known.
    Time block_time = 0;  ///< And its block's before this one.
    std::array<ClockId, 2> parents{};
  };

  /// The facts found so far under one root, newest first. Most questions need only the newest.
  struct Search {
    ClockId root = 0;
    std::priority_queue<ClockId> pending;
    std::unordered_set<ClockId> seen;
    std::unordered_map<std::uint64_t, Time> warp_times;
    std::unordered_map<std::uint32_t, Time> block_times;
  };

  using FlagOfBlock = std::pair<const void*, std::uint32_t>;
  struct HashFlag {
    std::size_t operator()(const FlagOfBlock& key) const {
      return reinterpret_cast<std::uintptr_t>(key.first) + (std::size_t{key.second} << 40);
    }
  };

  static std::uint16_t filter_bit(const void* location) {
    return reinterpret_cast<std::uintptr_t>(location) / 4;
  }
  void sync_block();
  /// Everything that is ordered before the next instruction of a warp of the running block.
  ClockId snapshot(const WarpClocks& warp);
  ClockId join(ClockId a, ClockId b);
  ClockId add(Node node);
  /// A time before which `root` orders `actor`'s accesses: a later one than `time`, if there is
  /// any.
  Time search_past(Search& search, ClockId root, Actor actor, Time time);
  bool has_acquired(Actor actor, Time time);
  /// Gives each of `warps` what any of them has observed.
  void share_observed(LaneMask warps);

  BlockClocks* block_ = nullptr;
  WarpClocks* warp_ = nullptr;
  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::unordered_map<const void*, ClockId> published_to_device_;
  std::unordered_map<FlagOfBlock, ClockId, HashFlag> published_to_block_;
  std::bitset<1 << 16> may_be_published_;  ///< By `filter_bit`. Most atomics are on no flag.
  Search acquired_search_;
  std::array<Search, 2> observed_searches_;
  std::vector<Time> signalled_;  ///< By block. Times from earlier launches order nothing.
};

}  // namespace wf::sim
