// The checks of one executor: the engine gives each event to this, and to nothing else.
//
// The checks that see every access are bound statically. The rest are `Observer`s.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "simulator/checks/events.hpp"
#include "simulator/checks/findings.hpp"
#include "simulator/checks/footprint.hpp"
#include "simulator/checks/observer.hpp"
#include "simulator/checks/race.hpp"
#include "simulator/checks/race_whole_warp.hpp"
#include "simulator/memory/origins.hpp"

namespace wf::sim {

/// What the checks keep of one running block. The engine holds it and never looks inside.
using BlockState = BlockClocks;

/// A point in the execution of one warp.
struct Moment {
  Actor actor;
  Time time = 0;
};

/// But for those of launches and blocks, an event is one of the warp whose turn it is.
class Checks {
 public:
  Checks(Findings& findings, Origins& origins);

  /// `observer` must outlive this object.
  void add(Observer& observer) { observers_.push_back(&observer); }

  void begin_case() { races_.begin_case(); }
  void begin_launch(const LaunchEvent& launch);
  /// `regions` are in the order of their `launch_index`. `hidden` is not the program's.
  void end_launch(std::span<Region* const> regions, const Region* hidden);
  /// After a launch: whether it must run again, to follow loads that turned out to race. If so,
  /// memory is ready for that.
  bool undo_for_rerun() { return races_.loads.has_new_past_loads() && undo(); }
  [[nodiscard]] std::span<const Touched> footprint() const { return footprint_.ranges(); }

  void begin_block(BlockState& block, std::uint32_t index, unsigned warps) {
    races_.order.begin_block(block, index, warps);
  }
  void resume_block(BlockState& block) { races_.resume_block(block); }
  /// Of a warp of the block that was resumed last.
  void begin_turn(unsigned warp) {
    races_.begin_turn(warp);
    if (!overlapped_.empty()) update_needs_lanes();
  }

  // Accesses, one lane at a time.

  /// Before an instruction's first lane. The result goes with each of its lanes.
  Record begin_access(const Place* place, const Access& access, std::uint8_t twins) {
    return races_.begin(place, access.kind, access.scope, twins);
  }
  /// `pointee` is what `address` resolves to, and does not allow the access.
  void stray_access(const Context& context, const Access& access, unsigned lane,
                    std::uint64_t address, const Pointee& pointee);
  /// `pointee` holds the access, but `address` is not a multiple of its size.
  void misaligned_access(const Context& context, const Access& access, unsigned lane,
                         std::uint64_t address, const Pointee& pointee);
  /// For an access inside a region with a partition, through one of `pointers` if there are any.
  /// Returns whether the bytes exist.
  bool partitioned_access(const LaneAccess& event, std::span<const std::uint64_t> pointers);
  /// Before the bytes move. Those that it returns must become undefined, loaded or stored.
  RacingBytes access(const LaneAccess& event, Record stamp);
  /// After an atomic or volatile read, and after such a write.
  void strong_read(const LaneAccess& event, bool is_used) { races_.strong_read(event, is_used); }
  void strong_write(const LaneAccess& event) { races_.strong_write(event); }
  void end_access() {
    for (Observer* observer : watching_) observer->end_instruction();
  }

  // Accesses of a whole warp, with vector code.

  /// Whether something wants to see each lane's access.
  [[nodiscard]] bool needs_lanes() const { return needs_lanes_; }
  /// Whether `partitioned_access` would find nothing in these bytes.
  static bool fits_partition(const Region& region, Extent offsets,
                             std::span<const std::uint64_t> pointers);
  /// Whether an atomic or volatile access may be checked as a whole. `strong_read` and
  /// `strong_write` must follow for each lane, or `global_update` for all.
  [[nodiscard]] bool takes_whole_warp(const Access& access) const {
    return access.scope == Scope::device && !races_.has_narrow_atomics;
  }
  /// Whether it matters to those two which bytes such an access has.
  [[nodiscard]] bool passes_order(const Access& access) const {
    return access.releases || races_.order.has_clocks();
  }
  /// What they do for any lanes of an atomic of global memory, where it does not.
  void global_update(bool is_used) {
    if (is_used) races_.order.poll();
    races_.order.signal();
  }
  /// Returns false, having found nothing, if it needs to see each lane.
  template <AccessKind kind>
  [[gnu::always_inline]] bool access(const Place* place, const Access& access, const WarpSpan& span,
                                     WarpSpan::Shape shape) {
    if (!checks_only_races_) [[unlikely]] {
      if (is_followed(*span.region)) return false;
      if (is_global(span.kind) && footprint_.is_wanted())
        footprint_.add(span, shape, how_of(kind, *span.region));
      if (!findings.checks()) return true;
    }
    const Record event = races_.begin(place, kind == AccessKind::atomic ? access.kind : kind,
                                      Scope::device, span.twins);
    if (!can_race(span.kind)) return true;
    if (WholeWarpRaceCheck<kind>(races_, access, span, event).run(shape)) [[likely]] {
      return true;
    }
    races_.cancel();
    return false;
  }

  // Synchronization.

  void fence(Scope scope, bool acquires, bool releases) {
    races_.order.fence(scope, acquires, releases);
  }
  /// griddepcontrol.wait
  void wait_for_earlier_launch();
  /// `lanes` have met at a __syncwarp. With `are_all`, no other lane is live.
  void sync_lanes(LaneMask lanes, bool are_all) { races_.sync_lanes(lanes, are_all); }
  /// All live lanes have met at a shuffle or vote.
  void exchange() { races_.order.exchange(); }
  /// The warp arrives at a barrier and does not wait.
  void pass_barrier(unsigned barrier) { races_.order.pass_barrier(barrier); }
  /// Bit i of `waiting` stands for warp i. With `are_all`, no other warp is live.
  void release_barrier(unsigned barrier, LaneMask waiting, bool are_all);

  /// Like a store to `flag`, and an acquiring load of it, for what synchronizes without memory.
  void raise_flag(const void* flag, bool releases, Scope scope) {
    races_.order.publish(flag, releases, scope);
  }
  void acquire_flag(const void* flag, Scope scope) { races_.order.observe(flag, true, scope); }
  /// `flag` is new, so whatever lay there before passes no order on to other blocks.
  void forget_flag(const void* flag) { races_.order.forget(flag); }

  /// Nothing races from now on with the plain stores that these bytes of shared memory have had.
  static void forget_stores(const Region& region, Extent offsets) {
    Races::forget_stores(region, offsets);
  }

  /// The running warp's present, at `place`.
  Moment moment(const Place* place) {
    races_.begin(place, AccessKind::load, Scope::device);
    return {races_.order.running().actor, races_.order.now - 1};
  }
  /// Whether `moment` is ordered before the running warp, taken as a whole.
  bool follows(Moment moment) { return races_.order.is_ordered(moment.actor, 0, moment.time, 0); }

  // Undefined bits.

  /// The origin of undefined bits that the instruction makes now.
  OriginId new_origin(const Context& context, Origins::Cause cause, Origins::Instance instance);
  /// An undefined value does `what`, as in "decides a branch".
  void undefined_use(const Context& context, unsigned lane, OriginId origin, std::string_view what);
  /// The lane reads a byte that the asynchronous copy of `origin` has not reached. Returns
  /// the origin of that race.
  OriginId early_read(const LaneAccess& event, std::uint64_t offset, OriginId origin);

  Findings& findings;
  Origins& origins;

 private:
  bool undo();
  /// Whether this is a rerun that follows loads of the region.
  [[nodiscard]] bool is_followed(const Region& region) const;
  void update_needs_lanes();
  void check_overlap(const LaneAccess& event);

  bool needs_lanes_ = false;
  bool checks_only_races_ = false;  ///< A first run with checks, whose footprint nobody wants.
  std::span<const Touched> overlapped_;
  std::string_view overlapped_kernel_;
  Races races_;
  Footprint footprint_;
  std::vector<std::unique_ptr<Observer>> registered_;
  std::vector<Observer*> observers_;
  std::vector<Observer*> watching_;  ///< Those that want this launch's events.
};

}  // namespace wf::sim
