// The `race` check: two accesses to one byte, one of them a store, that nothing orders.
//
// Atomic and volatile accesses do not race with each other, unless lanes of one warp use volatile
// shared memory in place of __syncwarp. Neither do stores of the same value, nor a plain load with
// a compare-and-swap.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "simulator/checks/happens_before.hpp"
#include "simulator/checks/history.hpp"
#include "simulator/exec/warp.hpp"

namespace wf::sim {

enum class AccessKind : std::uint8_t {
  load,
  strong_load,  ///< Volatile, relaxed or acquire.
  store,
  strong_store,
  atomic,
  compare_and_swap,
};

constexpr bool is_load(AccessKind kind) { return kind <= AccessKind::strong_load; }
constexpr bool is_strong(AccessKind kind) {
  return kind != AccessKind::load && kind != AccessKind::store;
}
/// As in "volatile load".
const char* noun_for(AccessKind kind);

/// One lane's access to bytes inside a region.
struct LaneAccess {
  Region& region;
  std::uint64_t offset;
  unsigned bytes;
  Record record;
  const std::byte* value = nullptr;  ///< What a store is about to write.
  bool wants_data = false;           ///< As in `Access`.
};

/// Ranges of records that are ordered before the running warp, found without looking them up.
struct RecentRecords {
  Record launch = 0;   ///< Those below are from earlier launches, or forgotten.
  Record block = 0;    ///< From here on they are this block's,
  Record barrier = 0;  ///< and before its last barrier up to here.
  Record warp = 0;     ///< From here on they are this warp's,
  Record sync = 0;     ///< and before its last __syncwarp up to here.

  /// All of `region`'s records below this are ordered.
  [[nodiscard]] Record floor(const Region& region) const {
    return region.kind == MemoryKind::shared ? barrier : launch;
  }
};

class Races {
 public:
  Races();

  void begin_case() { noted_.clear(); }
  void begin_launch();
  void end_launch() { pool.end_launch(); }
  void begin_turn(Warp& warp) {
    warp.order.resumed = order.now;
    refresh(warp);
  }
  void sync_lanes(Warp& warp, LaneMask lanes) {
    order.sync_lanes(warp, lanes);
    recent.sync = record_at(warp.order.sync);
  }

  /// Stamps one instruction's accesses. Adding a lane to the result gives that lane's record.
  Record begin(const Warp& warp, const Op& op, AccessKind kind, Scope scope) {
    if (order.now == next_upkeep_) [[unlikely]] {
      upkeep(warp);
    }
    event_at(order.now) = {warp.place(op), warp.block->serial, warp.index, kind, scope};
    return static_cast<Record>(order.now++ - era_) << record_lane_bits;
  }

  /// Checks an access that is about to happen, and records it.
  void check(Warp& warp, const LaneAccess& access);
  /// Whether `region` has had a store that a load by `warp` could race with.
  [[nodiscard]] bool has_recent_store(const Warp& warp, const Region& region) const {
    return region.last_store >=
           (region.kind == MemoryKind::shared ? warp.block->order.barrier : launch_start_);
  }
  /// Before a store to `region` is checked.
  void begin_store(const Warp& warp, Region& region) {
    if (region.read_log != nullptr && !has_recent_store(warp, region)) replay_log(region);
    region.last_store = order.now - 1;
  }

  HappensBefore order;
  HistoryPool pool;
  RecentRecords recent;
  /// Whether global memory has seen a block-scoped atomic, which other blocks' atomics race with.
  bool has_narrow_atomics = false;

 private:
  /// Accesses longer ago than this many instructions are forgotten.
  static constexpr Time remembered = Time{1} << 22;

  struct Event {
    const Place* place = nullptr;
    std::uint32_t block = 0;
    std::uint8_t warp = 0;
    AccessKind kind = AccessKind::load;
    Scope scope = Scope::device;

    [[nodiscard]] Actor actor() const { return {block, warp}; }
  };

  /// Earlier stores that wrote what `last` did, without being ordered before it.
  struct SameValueStores {
    Record last = 0;
    std::vector<std::pair<Record, LaneMask>> earlier;
  };

  class CellCheck;

  [[nodiscard]] Event& event_at(Time time) const {
    return events_.data<Event>()[(time - launch_start_) % remembered];
  }
  [[nodiscard]] Time time_of(Record record) const { return era_ + (record >> record_lane_bits); }
  [[nodiscard]] const Event& event_of(Record record) const { return event_at(time_of(record)); }
  [[nodiscard]] Record record_at(Time time) const {
    return static_cast<Record>(std::max(time, horizon_) - era_) << record_lane_bits;
  }
  void refresh(const Warp& warp) {
    const BlockOrder& block = warp.block->order;
    recent = {record_at(0), record_at(block.resumed), record_at(block.barrier),
              record_at(warp.order.resumed), record_at(warp.order.sync)};
  }
  void upkeep(const Warp& warp);
  void schedule_upkeep();
  void replay_log(Region& region);

  void replay_read(Region& region, std::uint64_t offset, unsigned bytes, Record record);

  Pages events_;
  Time launch_start_ = 0;
  Time era_ = 0;      ///< The time of record 0.
  Time horizon_ = 1;  ///< The oldest time that can conflict.
  Time next_upkeep_ = 0;
  std::map<const std::byte*, SameValueStores> same_value_stores_;
  std::vector<const Place*> noted_;
};

}  // namespace wf::sim
