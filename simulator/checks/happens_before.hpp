// Which memory accesses are ordered before a thread's next one.
//
// The simulator runs one instruction at a time, so one clock stamps every access. Barriers and
// __syncwarp then order "everything of this block, or warp, before time t". Fences with atomics,
// named barriers and mbarriers pass such facts from warp to warp.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <queue>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "simulator/exec/lanes.hpp"

namespace wf::sim {

struct Block;
struct Warp;

using Time = std::uint64_t;

/// A set of facts, as a node of `HappensBefore`'s graph. 0 is the empty set.
using Knowledge = std::uint32_t;

enum class Scope : std::uint8_t { block, device };

struct BlockOrder {
  Time resumed = 0;   ///< No other block has run since.
  Time barrier = 0;   ///< The last barrier of the whole block.
  Time listened = 0;  ///< The last atomic or volatile read of global memory whose value is used.
};

struct WarpOrder {
  Time resumed = 0;    ///< No other warp has run since.
  Time sync = 0;       ///< The last __syncwarp of all live lanes.
  Time exchanged = 0;  ///< The last shuffle or vote of all live lanes, which waits for their loads.
  Knowledge known = 0;
  /// What a fence has made ready for the next atomic or volatile store to pass on, by scope.
  std::array<Knowledge, 2> fenced{};

  /// `lane_sync[a][b]`: what lane b did before this time is ordered before lane a. Earlier users of
  /// the warp leave old times here, which order nothing.
  using LaneTimes = std::array<std::array<Time, warp_size>, warp_size>;
  std::unique_ptr<LaneTimes> lane_sync;
};

/// Who made an access.
struct Actor {
  std::uint32_t block = 0;
  std::uint8_t warp = 0;
};

class HappensBefore {
 public:
  /// The stamp of the next access.
  Time now = 1;

  void begin_launch();
  /// Whether anything but barriers and __syncwarp has ordered accesses in this launch.
  [[nodiscard]] bool has_knowledge() const { return nodes_.size() > 1; }

  void sync_lanes(Warp& warp, LaneMask lanes) const;
  void sync_block(Block& block);
  void fence(Warp& warp, Scope scope);

  /// Everything that is ordered before the warp's next instruction.
  Knowledge snapshot(const Warp& warp);
  Knowledge join(Knowledge a, Knowledge b);

  /// After an atomic or volatile store to `location`.
  void publish(const Warp& warp, const void* location, bool releases, Scope scope);
  /// After an atomic or volatile load from `location`. Correct code that collects the results of
  /// other blocks often has no fence on this side, so none is needed.
  void observe(Warp& warp, const void* location);

  /// After an atomic or volatile store to global memory.
  void signal(const Block& block);
  /// Whether block `other` has signalled since `time`, and `block` has listened since then too.
  ///
  /// CUB's in-place algorithms load a tile, raise a flag with no fence, and let later blocks
  /// overwrite the tile. Loads whose values are in hand are over, so this much orders them.
  [[nodiscard]] bool follows_signal(std::uint32_t other, Time time, const Block& block) const;

  /// Whether what `other_lane` of `actor` did at `time` is ordered before `lane` of `warp`.
  bool is_ordered(Actor actor, unsigned other_lane, Time time, const Warp& warp, unsigned lane);

 private:
  struct Node {
    Time made = 0;
    Actor actor;
    Time warp_time = 0;   ///< The warp's accesses before this time are known.
    Time block_time = 0;  ///< And its block's before this one.
    std::array<Knowledge, 2> parents{};
  };

  struct Published {
    Knowledge to_device = 0;
    Knowledge to_block = 0;
    std::uint32_t block = 0;
  };

  /// The facts found so far under one root, newest first. Most questions need only the newest.
  struct Search {
    Knowledge root = 0;
    std::priority_queue<Knowledge> pending;
    std::unordered_set<Knowledge> seen;
    std::unordered_map<std::uint64_t, Time> warp_times;
    std::unordered_map<std::uint32_t, Time> block_times;
  };

  Knowledge add(Node node);
  bool knows(Knowledge root, Actor actor, Time time);

  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::unordered_map<const void*, Published> published_;
  Search search_;
  std::vector<Time> signalled_;  ///< By block. Times from earlier launches order nothing.
};

}  // namespace wf::sim
