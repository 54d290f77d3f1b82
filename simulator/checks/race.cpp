#include "simulator/checks/race.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "simulator/exec/grid.hpp"

namespace wf::sim {
namespace {

/// Records stay below 2^31, for signed vector comparisons.
constexpr Time era_length = (Time{1} << (31 - record_lane_bits)) - 1;

unsigned shift_for(std::uint64_t offset, unsigned bytes) {
  return std::countr_zero(offset | bytes | 1U << History::widest_shift);
}

}  // namespace

const char* noun_for(AccessKind kind) {
  constexpr std::array nouns{"load",           "volatile load", "store",
                             "volatile store", "atomic",        "compare-and-swap"};
  return nouns[static_cast<unsigned>(kind)];
}

/// One lane's access to one cell.
class Races::CellCheck {
 public:
  CellCheck(Races& races, Warp& warp, const LaneAccess& access, History& history,
            std::uint64_t offset)
      : races_(races),
        warp_(warp),
        access_(access),
        event_(races.event_of(access.record)),
        history_(history),
        offset_(offset),
        cell_(history.cell(offset)) {}

  void load() {
    const Record stored = record(History::stored);
    if (!is_ordered(stored) && !follows_same_value_store(stored)) report(stored);
    check_update();
    const Record read = races_.pool.plane(history_, History::read)[cell_];
    keep(is_ordered(read) ? History::read : History::other_read);
  }

  void store() {
    const Record stored = record(History::stored);
    if (!is_ordered(stored)) {
      if (repeats_value()) {
        add_same_value_store(stored);
        note_same_value();
        return keep(History::stored);
      }
      report(stored);
    }
    if (const Record updated = record(History::updated);
        counts_on_lockstep(event_) && !is_ordered(updated) && repeats_value()) {
      add_same_value_store(updated);
    }
    check_update();
    check_read(record(History::read));
    check_read(record(History::other_read));
    keep(is_strong(event_.kind) ? History::updated : History::stored);
  }

 private:
  [[nodiscard]] Record record(History::Plane plane) const {
    return history_.planes[plane] != nullptr ? history_.planes[plane][cell_] : 0;
  }
  void keep(History::Plane plane) { races_.pool.plane(history_, plane)[cell_] = access_.record; }

  [[nodiscard]] bool is_ordered(Record other) const {
    return other < races_.recent.floor(access_.region) ||
           races_.order.is_ordered(races_.event_of(other).actor(), lane_of(other),
                                   races_.time_of(other), warp_, lane_of(access_.record));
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
    if (updated < races_.recent.floor(access_.region)) return;
    const Event& other = races_.event_of(updated);
    if (may_meet(other)) {
      if (access_.wants_data && counts_on_lockstep(other) && !is_ordered(updated) &&
          !follows_same_value_store(updated)) {
        report(updated);
      }
    } else if (!is_ordered(updated) && !has_seen(updated, History::read) &&
               !has_seen(updated, History::other_read)) {
      report(updated);
    }
  }

  /// As in the warp reductions that were written before Volta, whose lanes may drift apart.
  [[nodiscard]] bool counts_on_lockstep(const Event& store) const {
    return store.kind == AccessKind::strong_store && access_.region.kind == MemoryKind::shared &&
           store.warp == event_.warp && warp_.order.fenced[0] == 0;
  }

  /// A thread that has read a flag's new value may then use the flag plainly.
  [[nodiscard]] bool has_seen(Record updated, History::Plane plane) const {
    const Record read = record(plane);
    return read > updated && is_strong(races_.event_of(read).kind) && is_ordered(read);
  }

  void check_read(Record read) {
    if (is_ordered(read)) return;
    const Event& other = races_.event_of(read);
    const bool came_before_shuffle = other.block == event_.block && other.warp == event_.warp &&
                                     races_.time_of(read) < warp_.order.exchanged;
    const bool came_before_flag =
        other.block != event_.block &&
        races_.order.follows_signal(other.block, races_.time_of(read), *warp_.block);
    if (!came_before_shuffle && !came_before_flag && !may_meet(other)) report(read);
  }

  [[nodiscard]] bool repeats_value() const {
    return access_.value != nullptr &&
           std::memcmp(access_.value + (offset_ - access_.offset), access_.region.data + offset_,
                       std::size_t{1} << history_.shift) == 0;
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
    stores.last = access_.record;
  }

  void note_same_value() {
    // Cooperative groups do this in the array that is reserved for them, which is always defined.
    if (access_.region.kind == MemoryKind::shared && !access_.region.known_defined.empty()) return;
    if (std::ranges::find(races_.noted_, event_.place) != races_.noted_.end()) return;
    races_.noted_.push_back(event_.place);
    warp_.grid->findings.note(fmt::format("several threads store the same value to {}{}",
                                          access_.region.describe(), at(*event_.place)));
  }

  /// A load may follow any one of the stores that wrote the same value.
  [[nodiscard]] bool follows_same_value_store(Record stored) const {
    // The cell may have been wider then.
    for (unsigned shift = history_.shift; shift <= History::widest_shift; ++shift) {
      const auto found =
          races_.same_value_stores_.find(access_.region.data + (offset_ >> shift << shift));
      if (found == races_.same_value_stores_.end() || found->second.last != stored) continue;
      const auto& earlier = found->second.earlier;
      for (const auto& [event, lanes] : std::views::reverse(earlier)) {
        for (const unsigned lane : EachLane{lanes}) {
          if (is_ordered(event + static_cast<Record>(lane))) return true;
        }
      }
    }
    return false;
  }

  void report(Record earlier) const {
    const Event& other = races_.event_of(earlier);
    Grid& grid = *warp_.grid;
    if (grid.findings.is_suppressed(FaultKind::race, *event_.place, *other.place)) return;
    const char* whose = other.block != event_.block ? "another block"
                        : other.warp != event_.warp ? "another warp"
                                                    : "another lane";
    const char* hint = "";
    if (is_strong(event_.kind) && is_strong(other.kind)) {
      hint = other.block != event_.block ? ", and one of them is scoped to its block"
                                         : ": volatile does not replace __syncwarp";
    }
    Fault fault = warp_.fault(
        FaultKind::race, *event_.place, lane_of(access_.record),
        fmt::format("{} of byte {} of {} is not ordered with {}'s {}{}", noun_for(event_.kind),
                    offset_, access_.region.describe(), whose, noun_for(other.kind), hint));
    fault.other = *other.place;
    fault.message += fmt::format("\n  the other {} is{}, by {}", noun_for(other.kind),
                                 other.place->line != 0 ? at(*other.place) : " earlier",
                                 grid.thread(other.actor(), lane_of(earlier)).describe());
    grid.findings.raise(std::move(fault));
  }

  Races& races_;
  Warp& warp_;
  const LaneAccess& access_;
  const Event& event_;
  History& history_;
  std::uint64_t offset_;
  unsigned cell_;
};

Races::Races() : events_(remembered * sizeof(Event)) {}

void Races::begin_launch() {
  order.begin_launch();
  has_narrow_atomics = false;
  same_value_stores_.clear();
  // Starting an era between launches loses nothing.
  if (order.now - era_ > era_length / 2) {
    pool.erase_records();
    era_ = order.now - 1;
  }
  launch_start_ = horizon_ = order.now;
  schedule_upkeep();
}

void Races::schedule_upkeep() { next_upkeep_ = std::min(horizon_ + remembered, era_ + era_length); }

void Races::upkeep(const Warp& warp) {
  if (order.now == era_ + era_length) {
    pool.erase_records();
    same_value_stores_.clear();
    era_ = order.now - 1;
    horizon_ = order.now;
  } else {
    horizon_ += remembered / 8;
  }
  schedule_upkeep();
  refresh(warp);
}

void Races::check(Warp& warp, const LaneAccess& access) {
  Region& region = access.region;
  const Event& event = event_of(access.record);
  has_narrow_atomics |= event.scope == Scope::block && is_strong(event.kind) && region.is_global();
  if (is_load(event.kind) && region.is_global() && !has_recent_store(warp, region)) {
    const unsigned lane = lane_of(access.record);
    pool.log(region, recent.launch).add() = {
        access.offset, access.record - static_cast<Record>(lane), lane_bit(lane), access.bytes};
    return;
  }
  if (!is_load(event.kind)) begin_store(warp, region);

  const unsigned shift = shift_for(access.offset, access.bytes);
  for (std::uint64_t offset = access.offset; offset < access.offset + access.bytes;) {
    History& history = pool.history(region, offset, shift);
    CellCheck cell(*this, warp, access, history, offset);
    if (is_load(event.kind)) {
      cell.load();
    } else {
      cell.store();
    }
    offset += std::uint64_t{1} << history.shift;
  }
}

void Races::replay_log(Region& region) {
  ReadLog& log = *region.read_log;
  for (const ReadLog::Entry& entry : log.entries()) {
    if (entry.event < recent.floor(region)) continue;
    for (const unsigned lane : EachLane{entry.lanes}) {
      std::uint64_t offset = entry.offset;
      if (entry.shape == ReadLog::consecutive) {
        offset += (lane - first_lane(entry.lanes)) * entry.bytes;
      } else if (entry.shape != ReadLog::uniform) {
        offset += log.spreads[entry.shape][lane];
      }
      replay_read(region, offset, entry.bytes, entry.event + static_cast<Record>(lane));
    }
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
        read < recent.floor(region) ||
        (lane_of(read) == lane_of(record) && event_of(read).block == event_of(record).block &&
         event_of(read).warp == event_of(record).warp);
    pool.plane(history, supersedes ? History::read : History::other_read)[cell] = record;
    offset += std::uint64_t{1} << history.shift;
  }
}

}  // namespace wf::sim
