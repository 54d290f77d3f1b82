// The `race` check: two accesses to one byte, one of them a store, that nothing orders.
//
// Atomic and volatile accesses do not race with each other, unless lanes of one warp use volatile
// shared memory in place of __syncwarp. Neither do stores of the same value, nor a plain load with
// a compare-and-swap. A race of a load is reported only if its value matters: racing_loads.hpp.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "simulator/checks/events.hpp"
#include "simulator/checks/findings.hpp"
#include "simulator/checks/happens_before.hpp"
#include "simulator/checks/history.hpp"
#include "simulator/checks/racing_loads.hpp"

namespace wf::sim {

/// Ranges of records that are ordered before the running warp, found without looking them up.
struct RecentRecords {
  Record launch = 0;   ///< Those below are from earlier launches, or forgotten.
  Record block = 0;    ///< From here on they are this block's,
  Record barrier = 0;  ///< and before its last barrier up to here.
  Record warp = 0;     ///< From here on they are this warp's,
  Record sync = 0;     ///< and before its last __syncwarp up to here.

  /// All records of such memory below this are ordered.
  [[nodiscard]] Record floor(MemoryKind kind) const {
    return kind == MemoryKind::shared ? barrier : launch;
  }
};

/// How the note begins which says that a launch was too large for the check.
inline constexpr std::string_view race_check_overflow = "the race check ran out of memory";

class Races {
 public:
  explicit Races(Findings& findings);

  void begin_case() { noted_.clear(); }
  void begin_launch(const LaunchEvent& launch);
  void end_launch();
  void resume_block(BlockClocks& block) {
    order.resume_block(block);
    refresh_block();
  }
  void begin_turn(unsigned warp) {
    order.begin_turn(warp);
    const Actor actor = order.running().actor;
    running_ = std::bit_cast<std::uint64_t>(Stamp{.block = actor.block, .warp = actor.warp});
    recent.warp = recent.sync = static_cast<Record>(order.now - epoch_) << record_lane_bits;
  }
  void release_barrier(unsigned barrier, LaneMask waiting, bool are_all) {
    order.release_barrier(barrier, waiting, are_all);
    recent.barrier = record_at(order.running_block().barrier);
  }
  void sync_lanes(LaneMask lanes, bool are_all) {
    order.sync_lanes(lanes, are_all);
    recent.sync = record_at(order.running().sync);
  }

  /// Stamps one instruction's accesses. Adding a lane to the result gives that lane's record.
  /// Each lane stores for its `twins` too, and its record is that of the last of them.
  [[gnu::always_inline]] Record begin(const Place* place, AccessKind kind, Scope scope,
                                      std::uint8_t twins = 0) {
    if (order.now == next_upkeep_) [[unlikely]] {
      upkeep();
    }
    const Time now = order.now++;
    const auto how =
        std::bit_cast<std::uint64_t>(Stamp{.kind = kind, .scope = scope, .twins = twins});
    const auto record = static_cast<Record>(now - epoch_) << record_lane_bits | twins;
    event_at(now) = {std::bit_cast<Stamp>(running_ | how), place};
    return record;
  }

  /// Takes the last stamp back, so that an instruction's time is the same on either path.
  void cancel() { --order.now; }

  /// Checks an access that is about to happen, and records it.
  RacingBytes check(const LaneAccess& access, Record record);
  // As in `Checks`.
  void strong_read(const LaneAccess& access, bool is_used);
  void strong_write(const LaneAccess& access);

  /// Nothing races from now on with the plain stores that these bytes have had.
  static void forget_stores(const Region& region, Extent offsets);

  /// Whether `region`, of `kind`, has had a store that a load by the running warp could race with.
  [[nodiscard]] bool has_recent_store(const Region& region, MemoryKind kind) const {
    return region.last_store >=
           (kind == MemoryKind::shared ? order.running_block().barrier : launch_start_);
  }
  /// Before a store to `region` is checked.
  void begin_store(Region& region, MemoryKind kind) {
    if (region.read_log != nullptr && !has_recent_store(region, kind)) [[unlikely]] {
      replay_log(region);
    }
    region.last_store = order.now - 1;
  }

  HappensBefore order;
  HistoryPool pool;
  RacingLoads loads;
  RecentRecords recent;
  /// Whether global memory has seen a block-scoped atomic, which other blocks' atomics race with.
  bool has_narrow_atomics = false;

 private:
  /// Accesses longer ago than this many instructions are forgotten.
  static constexpr Time remembered = Time{1} << 22;

  /// Zero by default, so that two can be joined as words.
  struct Stamp {
    std::uint32_t block = 0;
    std::uint8_t warp = 0;
    AccessKind kind{};
    Scope scope{};
    std::uint8_t twins = 0;
  };

  struct Event : Stamp {
    const Place* place = nullptr;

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
  [[nodiscard]] Time time_of(Record record) const { return epoch_ + (record >> record_lane_bits); }
  [[nodiscard]] const Event& event_of(Record record) const { return event_at(time_of(record)); }
  [[nodiscard]] Record record_at(Time time) const {
    return static_cast<Record>(std::max(time, horizon_) - epoch_) << record_lane_bits;
  }
  [[nodiscard]] RacingLoads::LoadId load_id(Record record) const {
    return (time_of(record) - launch_start_) << record_lane_bits | lane_of(record);
  }
  void refresh_block() {
    recent.launch = record_at(0);
    recent.block = record_at(order.running_block().resumed);
    recent.barrier = record_at(order.running_block().barrier);
  }
  void upkeep();
  void schedule_upkeep();
  /// In a rerun, keeps or checks all readers of the bytes that had a race.
  void check_all_readers(const LaneAccess& access, Record record);
  void replay_log(Region& region);
  void replay_read(Region& region, std::uint64_t offset, unsigned bytes, Record record);

  Findings& findings_;
  std::string_view kernel_;
  bool has_forgotten_ = false;
  Pages events_;
  std::uint64_t running_ = 0;  ///< A `Stamp` with the running warp.
  Time launch_start_ = 0;
  Time epoch_ = 0;    ///< The time of record 0.
  Time horizon_ = 1;  ///< The oldest time that can conflict.
  Time next_upkeep_ = 0;
  std::map<const std::byte*, SameValueStores> same_value_stores_;
  std::vector<const Place*> noted_;
};

}  // namespace wf::sim
