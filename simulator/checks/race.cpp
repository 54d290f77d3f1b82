#include "simulator/checks/race.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <ranges>

namespace wf::sim {
namespace {

/// Records stay below 2^31, for signed vector comparisons.
constexpr Time epoch_length = (Time{1} << (31 - record_lane_bits)) - 1;

unsigned shift_for(std::uint64_t offset, unsigned bytes) {
  return std::countr_zero(offset | bytes | 1U << History::widest_shift);
}

/// Accesses of different widths to one flag share their first word.
const void* flag_at(const LaneAccess& access) {
  return access.region.data + (access.offset & ~std::uint64_t{3});
}

/// A warp's lanes share an entry where they can, so that the log lasts as long on either path.
void log_lane(ReadLog& log, const LaneAccess& access, Record event) {
  ReadLog::Entry* last = log.used != 0 ? &log.storage[log.used - 1] : nullptr;
  if (last != nullptr && last->event == event && last->bytes == access.bytes &&
      access.lane > last_lane(last->lanes)) {
    const bool is_uniform = access.offset == last->offset;
    const std::uint32_t shape = is_uniform ? ReadLog::uniform : ReadLog::consecutive;
    const std::uint64_t distance = (access.lane - first_lane(last->lanes)) * access.bytes;
    if ((is_uniform || access.offset == last->offset + distance) &&
        (last->shape == shape || std::has_single_bit(last->lanes))) {
      last->shape = shape;
      last->lanes |= lane_bit(access.lane);
      return;
    }
  }
  log.add() = {access.offset, event, lane_bit(access.lane), access.bytes};
}

}  // namespace

/// One lane's access to one cell.
class Races::CellCheck {
 public:
  CellCheck(Races& races, const LaneAccess& access, Record record, History& history,
            std::uint64_t offset)
      : races_(races),
        warp_(races.order.running()),
        record_(record),
        access_(access),
        event_(races.event_of(record)),
        history_(history),
        offset_(offset),
        cell_(history.cell(offset)) {}

  /// Returns `no_origin` unless it races.
  OriginId load() {
    const Record stored = record(History::stored);
    if (!is_ordered(stored) && !follows_same_value_store(stored) && !left_in_place(stored)) {
      conflict(stored);
    }
    check_update();
    if (access_.access.is_non_coherent && origin_ == no_origin) check_never_written();
    const Record read = races_.pool.plane(history_, History::read)[cell_];
    keep(is_ordered(read) ? History::read : History::other_read);
    return origin_;
  }

  /// Returns `no_origin` unless it leaves shared bytes whose value depends on a race.
  OriginId store() {
    const Record stored = record(History::stored);
    if (!is_ordered(stored) && !replaces_own_twins(stored)) {
      if (repeats_value()) {
        add_same_value_store(stored);
        if (has_racing_bytes()) check_update();
        if (origin_ == no_origin) note_same_value();
        keep(History::stored);
        return origin_;
      }
      conflict(stored);
      // Either store may be the one that lasts, so later accesses must follow both.
      if (origin_ != no_origin) races_.pool.plane(history_, History::updated)[cell_] = stored;
    } else if (event_.place->line == 0 && stores_own_value_again()) {
      // Libraries are built without lines. Other code is spared a look at what each store changes.
      add_same_value_store(stored);
    }
    if (const Record updated = record(History::updated);
        counts_on_lockstep(event_) && !is_ordered(updated) && repeats_value()) {
      add_same_value_store(updated);
    }
    check_update();
    check_read(record(History::read));
    check_read(record(History::other_read));
    keep(is_strong(event_.kind) ? History::updated : History::stored);
    return origin_;
  }

  void check_read(Record read) {
    if (is_ordered(read)) return;
    const Event& other = races_.event_of(read);
    const bool came_before_shuffle = other.block == event_.block && other.warp == event_.warp &&
                                     races_.time_of(read) < warp_.exchanged;
    const bool came_before_flag = other.block != event_.block &&
                                  races_.order.follows_signal(other.block, races_.time_of(read));
    const bool leaves_in_place =
        other.block != event_.block && compacts(event_.block) && repeats_value();
    if (came_before_shuffle || came_before_flag || leaves_in_place || may_meet(other)) return;
    if (!stores_own_value_again()) return conflict(read);
    report(race_with(read, Race::Hazard::unordered), &Findings::broken_rule);
  }

  [[nodiscard]] Extent offsets() const { return {offset_, offset_ + (1U << history_.shift)}; }

 private:
  [[nodiscard]] Record record(History::Plane plane) const {
    return history_.planes[plane] != nullptr ? history_.planes[plane][cell_] : 0;
  }
  void keep(History::Plane plane) { races_.pool.plane(history_, plane)[cell_] = record_; }

  [[nodiscard]] bool is_ordered(Record other) const {
    return other < races_.recent.floor(access_.region.kind) ||
           races_.order.is_ordered(races_.event_of(other).actor(), lane_of(other),
                                   races_.time_of(other), access_.lane);
  }

  /// Whether the two kinds of access may meet unordered.
  [[nodiscard]] bool may_meet(const Event& other) const {
    if (is_strong(event_.kind) && is_strong(other.kind)) {
      return other.block == event_.block ||
             (other.scope == Scope::device && event_.scope == Scope::device);
    }
    // The loop around a compare-and-swap corrects a stale first guess.
    return std::min(event_.kind, other.kind) == AccessKind::load &&
           std::max(event_.kind, other.kind) == AccessKind::compare_and_swap;
  }

  void check_update() {
    const Record updated = record(History::updated);
    if (updated < races_.recent.floor(access_.region.kind)) return;
    const Event& other = races_.event_of(updated);
    if (may_meet(other)) {
      if (access_.access.wants_data && counts_on_lockstep(other) && !is_ordered(updated) &&
          !follows_same_value_store(updated)) {
        conflict(updated);
      }
    } else if (!is_ordered(updated) && !has_seen(updated, History::read) &&
               !has_seen(updated, History::other_read)) {
      conflict(updated);
    }
  }

  /// As in the warp reductions that were written before Volta, whose lanes may drift apart.
  [[nodiscard]] bool counts_on_lockstep(const Event& store) const {
    return store.kind == AccessKind::strong_store && access_.region.kind == MemoryKind::shared &&
           store.warp == event_.warp && warp_.fenced[0] == 0;
  }

  /// A thread that has read a flag's new value may then use the flag plainly.
  [[nodiscard]] bool has_seen(Record updated, History::Plane plane) const {
    const Record read = record(plane);
    return read > updated && is_strong(races_.event_of(read).kind) && is_ordered(read);
  }

  /// Whether the block may be a tile of a single-pass compaction, as of thrust::unique. Such a tile
  /// stores its last item where it was, if all are kept, while the next tile reads it.
  [[nodiscard]] bool compacts(std::uint32_t block) const {
    return races_.order.has_signalled(block, races_.launch_start_);
  }

  /// Whether `store` was such a tile's, and left the bytes as they were before the launch.
  [[nodiscard]] bool left_in_place(Record store) const {
    const std::uint32_t block = races_.event_of(store).block;
    return history_.original != nullptr && block != event_.block && compacts(block) &&
           std::memcmp(history_.original + (cell_ << history_.shift), access_.region.data + offset_,
                       offsets().size()) == 0;
  }

  void check_never_written() {
    const Record written = std::max(record(History::stored), record(History::updated));
    if (written < races_.recent.floor(access_.region.kind) || left_in_place(written)) return;
    origin_ = races_.loads.add(race_with(written, Race::Hazard::non_coherent), access_);
  }

  [[nodiscard]] bool has_racing_bytes() const {
    return is_racing(access_.region.origin(offset_)) && access_.region.undefined_bits(offset_) != 0;
  }

  [[nodiscard]] bool repeats_value() const {
    return access_.value != nullptr &&
           std::memcmp(access_.value + (offset_ - access_.offset), access_.region.data + offset_,
                       std::size_t{1} << history_.shift) == 0;
  }

  /// As where PyTorch's reductions turn from one axis of a block to the other. A loop that refills
  /// a tile with equal data does not count: its stores are on one line.
  [[nodiscard]] bool stores_own_value_again() const {
    const Record stored = record(History::stored);
    if (access_.region.kind != MemoryKind::shared || !repeats_value() || stored == 0 ||
        races_.time_of(stored) < races_.horizon_) {
      return false;
    }
    const Event& before = races_.event_of(stored);
    return before.block == event_.block && before.warp == event_.warp &&
           lane_of(stored) == access_.lane &&
           (before.place->line == 0 || before.place->line != event_.place->line);
  }

  void add_same_value_store(Record stored) {
    constexpr std::size_t most_kept = 64;
    SameValueStores& stores = races_.same_value_stores_[access_.region.data + offset_];
    if (stores.last != stored) stores.earlier.clear();
    const Record event = stored - static_cast<Record>(lane_of(stored));
    if (stores.earlier.empty() || stores.earlier.back().first != event) {
      if (stores.earlier.size() == most_kept) stores.earlier.erase(stores.earlier.begin() + 1);
      stores.earlier.emplace_back(event, 0);
    }
    stores.earlier.back().second |= lane_bit(lane_of(stored));
    stores.last = record_;
  }

  void note_same_value() {
    // Cooperative groups do this in the array that is reserved for them, which is always defined,
    // and Triton in shared memory that its users never see.
    if (access_.region.kind == MemoryKind::shared &&
        (!access_.region.known_defined.empty() || is_triton(*event_.place))) {
      return;
    }
    if (std::ranges::find(races_.noted_, event_.place) != races_.noted_.end()) return;
    races_.noted_.push_back(event_.place);
    races_.findings_.note(fmt::format("several threads store the same value to {}{}",
                                      access_.region.describe(), at(*event_.place)));
  }

  /// A load may follow any one of the stores that wrote the same value.
  [[nodiscard]] bool follows_same_value_store(Record stored) const {
    if (follows_twin(stored)) return true;
    // The cell may have been wider then.
    for (unsigned shift = history_.shift; shift <= History::widest_shift; ++shift) {
      const auto found =
          races_.same_value_stores_.find(access_.region.data + (offset_ >> shift << shift));
      if (found == races_.same_value_stores_.end() || found->second.last != stored) continue;
      const auto& earlier = found->second.earlier;
      for (const auto& [event, lanes] : std::views::reverse(earlier)) {
        for (const unsigned lane : EachLane{lanes}) {
          if (follows_twin(event + static_cast<Record>(lane))) return true;
        }
      }
    }
    return false;
  }

  /// Whether each lane that made `store` is among those that this store stands for.
  [[nodiscard]] bool replaces_own_twins(Record store) const {
    const Event& other = races_.event_of(store);
    return other.actor() == event_.actor() && (other.twins & ~event_.twins) == 0 &&
           (lane_of(store) | event_.twins) == lane_of(record_);
  }

  /// Whether the access follows `store`, or that of one of its lane's twins.
  [[nodiscard]] bool follows_twin(Record store) const {
    const Record twins = races_.event_of(store).twins;
    for (Record bits = twins; !is_ordered(store ^ bits); bits = (bits - 1) & twins) {
      if (bits == 0) return false;
    }
    return true;
  }

  [[nodiscard]] Race race_with(Record earlier, Race::Hazard hazard) const {
    const auto side = [&](Record record) {
      const Event& event = races_.event_of(record);
      return Race::Side{event.place, event.actor(), static_cast<std::uint8_t>(lane_of(record)),
                        event.kind};
    };
    return {side(record_), side(earlier), offset_, hazard};
  }

  void conflict(Record earlier) {
    const bool is_unacquired =
        races_.order.lacks_only_acquire(races_.event_of(earlier).actor(), races_.time_of(earlier));
    const Race race =
        race_with(earlier, is_unacquired ? Race::Hazard::unacquired : Race::Hazard::unordered);
    // Without an acquire, what goes wrong on a GPU is that a load finds old bytes in a cache.
    const bool is_borne =
        is_unacquired && (event_.kind != AccessKind::load || access_.access.skips_l1);
    if (is_borne) {
      report(race, &Findings::broken_rule);
    } else if (is_load(race.earlier.kind)) {
      races_.loads.add_past(races_.load_id(earlier), race, access_, offsets());
    } else if (is_load(event_.kind) || access_.region.kind == MemoryKind::shared) {
      if (origin_ == no_origin) origin_ = races_.loads.add(race, access_);
    } else {
      report(race, &Findings::raise);
    }
  }

  void report(const Race& race, void (Findings::*tell)(Fault)) const {
    const Context& context = access_.context;
    if (!races_.findings_.is_first(FaultKind::race, context, race.earlier.place,
                                   static_cast<unsigned>(race.hazard))) {
      return;
    }
    (races_.findings_.*tell)(race.fault(context, access_.region, context.stack()));
  }

  Races& races_;
  const WarpClocks& warp_;
  Record record_;
  const LaneAccess& access_;
  const Event& event_;
  History& history_;
  std::uint64_t offset_;
  unsigned cell_;
  OriginId origin_ = no_origin;
};

Races::Races(Findings& findings) : findings_(findings), events_(remembered * sizeof(Event)) {}

void Races::begin_launch(const LaunchEvent& launch) {
  order.begin_launch();
  loads.begin_launch(launch.is_rerun);
  pool.undo.clear();
  kernel_ = launch.kernel;
  has_narrow_atomics = false;
  same_value_stores_.clear();
  // Starting an epoch between launches loses nothing.
  if (order.now - epoch_ > epoch_length / 2) {
    pool.erase_records();
    epoch_ = order.now - 1;
  }
  launch_start_ = horizon_ = order.now;
  schedule_upkeep();
}

void Races::end_launch() {
  pool.end_launch();
  if (!std::exchange(has_forgotten_, false) || !findings_.checks()) return;
  findings_.note(fmt::format(
      "{} in {} and forgot its oldest accesses, so it may have missed a race: try a smaller launch",
      race_check_overflow, kernel_));
}

void Races::schedule_upkeep() {
  next_upkeep_ = std::min(horizon_ + remembered, epoch_ + epoch_length);
}

void Races::upkeep() {
  has_forgotten_ = true;
  if (order.now == epoch_ + epoch_length) {
    pool.erase_records();
    same_value_stores_.clear();
    loads.forget_readers();
    epoch_ = order.now - 1;
    horizon_ = order.now;
  } else {
    horizon_ += remembered / 8;
  }
  schedule_upkeep();
  refresh_block();
  recent.warp = record_at(order.running().resumed);
  recent.sync = record_at(order.running().sync);
}

void Races::strong_read(const LaneAccess& access, bool is_used) {
  order.observe(flag_at(access), access.access.acquires, access.access.scope);
  if (is_used && access.region.is_global()) order.poll();
}

void Races::strong_write(const LaneAccess& access) {
  order.publish(flag_at(access), access.access.releases, access.access.scope);
  if (access.region.is_global()) order.signal();
}

void Races::forget_stores(const Region& region, Extent offsets) {
  for (std::uint64_t offset = offsets.begin; offset < offsets.end; ++offset) {
    const History* history = region.histories[offset >> Region::page_shift];
    if (history != nullptr && history->planes[History::stored] != nullptr)
      history->planes[History::stored][history->cell(offset)] = 0;
  }
}

RacingBytes Races::check(const LaneAccess& access, Record record) {
  Region& region = access.region;
  const Event& event = event_of(record);
  has_narrow_atomics |= event.scope == Scope::block && is_strong(event.kind) && region.is_global();
  RacingBytes racing;
  if (loads.is_rerun()) {
    racing = loads.known(load_id(record));
    check_all_readers(access, record);
  }
  if (is_load(event.kind) && region.is_global() && !has_recent_store(region, region.kind)) {
    log_lane(pool.log(region), access, record - static_cast<Record>(access.lane));
    return racing;
  }
  if (!is_load(event.kind)) begin_store(region, region.kind);

  const unsigned shift = shift_for(access.offset, access.bytes);
  for (std::uint64_t offset = access.offset; offset < access.offset + access.bytes;) {
    History& history = pool.history(region, offset, shift);
    CellCheck cell(*this, access, record, history, offset);
    if (const OriginId origin = is_load(event.kind) ? cell.load() : cell.store();
        origin != no_origin) {
      racing = {racing.bytes | RacingBytes::of(cell.offsets(), origin).bytes,
                worse_of(racing.origin, origin)};
    }
    offset = cell.offsets().end;
  }
  return racing;
}

void Races::check_all_readers(const LaneAccess& access, Record record) {
  constexpr std::size_t most_readers = 4096;
  std::vector<RacingLoads::Reader>* readers = loads.readers_near(access.address());
  if (readers == nullptr) return;
  Region& region = access.region;
  const Extent offsets{access.offset, access.offset + access.bytes};
  if (is_load(access.access.kind)) {
    if (readers->size() < most_readers) readers->push_back({&region, offsets, record});
    return;
  }
  // What a later store could race with in these bytes, it would race with this one too.
  std::erase_if(*readers, [&](const RacingLoads::Reader& reader) {
    if (reader.region != &region) return false;
    const Extent both = offsets.within(reader.offsets);
    for (std::uint64_t offset = both.begin; offset < both.end;) {
      History& history = pool.history(region, offset, shift_for(both.begin, both.size()));
      CellCheck cell(*this, access, record, history, offset);
      cell.check_read(reader.record);
      offset = cell.offsets().end;
    }
    return both.size() == reader.offsets.size() || reader.record < recent.floor(region.kind);
  });
}

void Races::replay_log(Region& region) {
  ReadLog& log = *region.read_log;
  for (const ReadLog::Entry& entry : log.entries()) {
    if (entry.event < recent.floor(region.kind)) {
      log.has_dropped_entries = true;
      continue;
    }
    for (const unsigned lane : EachLane{entry.lanes}) {
      std::uint64_t offset = entry.offset;
      if (entry.shape == ReadLog::consecutive) {
        offset += (lane - first_lane(entry.lanes)) * entry.bytes;
      } else if (entry.shape != ReadLog::uniform) {
        offset += log.distances[entry.shape][lane];
      }
      replay_read(region, offset, entry.bytes, entry.event + static_cast<Record>(lane));
    }
  }
  if (log.has_dropped_entries && region.is_global()) {
    has_forgotten_ = true;
    pool.undo.give_up();
  }
  log.clear();
}

/// How reads were ordered back then is no longer known, so only a thread's own are superseded.
void Races::replay_read(Region& region, std::uint64_t offset, unsigned bytes, Record record) {
  const unsigned shift = shift_for(offset, bytes);
  for (const std::uint64_t end = offset + bytes; offset < end;) {
    History& history = pool.history(region, offset, shift);
    const unsigned cell = history.cell(offset);
    const Record read = pool.plane(history, History::read)[cell];
    const bool supersedes =
        read < recent.floor(region.kind) ||
        (lane_of(read) == lane_of(record) && event_of(read).block == event_of(record).block &&
         event_of(read).warp == event_of(record).warp);
    pool.plane(history, supersedes ? History::read : History::other_read)[cell] = record;
    offset += std::uint64_t{1} << history.shift;
  }
}

}  // namespace wf::sim
