// The `race` check of a whole warp's access, with vector code.
//
// It accepts an access only if `RecentRecords` alone shows it to be ordered. When it gives up, the
// records that it has left do not change what `Races::check` finds.
#pragma once

#include "simulator/checks/race.hpp"

namespace wf::sim {

template <AccessKind kind>
class WholeWarpRaceCheck {
 public:
  [[gnu::always_inline]] WholeWarpRaceCheck(Races& races, const Access& access,
                                            const WarpSpan& span, Record event)
      : races_(races),
        access_(access),
        span_(span),
        region_(*span.region),
        recent_(races.recent),
        floor_(recent_.floor(span.kind)),
        event_(event),
        shift_(std::countr_zero(span.bytes)) {}

  [[gnu::always_inline]] bool run(WarpSpan::Shape shape) {
    if constexpr (!is_load(kind)) {
      races_.begin_store(region_, span_.kind);
    } else if (!races_.has_recent_store(region_, span_.kind)) {
      // Shared arrays are often written again, and replaying a log is slower than vector code.
      if (is_global(span_.kind) || shape == WarpSpan::Shape::scattered) return log_read(shape);
    }
    switch (shape) {
      case WarpSpan::Shape::consecutive: return check_consecutive();
      case WarpSpan::Shape::uniform: return check_uniform();
      default: return check_scattered();
    }
  }

 private:
  using Records [[gnu::vector_size(32), gnu::aligned(4)]] = Record;
  static constexpr unsigned width = 8;
  static constexpr Record no_lane = warp_size;
  static constexpr History::Plane written_plane =
      is_strong(kind) ? History::updated : History::stored;

  [[gnu::always_inline]] bool log_read(WarpSpan::Shape shape) {
    ReadLog& log = races_.pool.log(region_, is_global(span_.kind) ? 0 : floor_);
    ReadLog::Entry& entry = log.add();
    entry.offset = span_.offset;
    entry.event = event_;
    entry.lanes = span_.lanes;
    entry.bytes = span_.bytes;
    entry.shape = shape == WarpSpan::Shape::uniform ? ReadLog::uniform : ReadLog::consecutive;
    if (shape == WarpSpan::Shape::scattered) {
      entry.shape = log.distances.size();
      log.distances.push_back(reinterpret_cast<const ReadLog::Distances&>(span_.distances));
    }
    return true;
  }

  /// For one record, a bool. For `Records`, all ones or zero in each.
  template <typename R>
  [[gnu::always_inline]] auto is_ordered(R record, R lane) const {
    return (record < floor_) | ((record >= recent_.block) & (record < recent_.barrier)) |
           ((record >= recent_.warp) & ((record < recent_.sync) | ((record & 31) == lane)));
  }

  [[gnu::always_inline]] static bool any(Records holds) {
    using Bits __attribute__((ext_vector_type(width))) = bool;
    return __builtin_bit_cast(std::uint8_t, __builtin_convertvector(holds < 0, Bits)) != 0;
  }

  /// Nothing orders such a load after a store.
  [[gnu::always_inline]] bool is_non_coherent() const {
    return is_load(kind) && access_.is_non_coherent;
  }

  /// Whether an access of this kind can conflict with what `plane` holds.
  static constexpr bool must_check(unsigned plane) {
    // Volatile accesses may meet others, but not where they count on lockstep.
    if (plane == History::updated) return kind != AccessKind::atomic;
    return plane == History::stored || !is_load(kind);
  }

  [[gnu::always_inline]] bool check_consecutive() {
    if (span_.lanes == all_lanes && (span_.offset & (span_.length - 1)) == 0 &&
        is_global(span_.kind)) {
      History* rows = races_.pool.rows(region_, span_.offset, shift_ + record_lane_bits);
      if (rows != nullptr) return check_row(*rows, rows->cell(span_.offset));
    }
    constexpr std::uint64_t page_bytes = std::uint64_t{1} << Region::page_shift;
    if (span_.offset % page_bytes + span_.length <= page_bytes) [[likely]] {
      History& history = races_.pool.history(region_, span_.offset, shift_);
      const unsigned first = first_lane(span_.lanes);
      // As constants, the sizes spare most of the work.
      if (history.shift == shift_)
        return check_cells(history, shift_, span_.offset, span_.length, first);
    }
    const unsigned head =
        std::min<std::uint64_t>(span_.length, page_bytes - span_.offset % page_bytes);
    for (unsigned done = 0; done < span_.length; done = done == 0 ? head : span_.length) {
      History& history = races_.pool.history(region_, span_.offset + done, shift_);
      const unsigned bytes = done == 0 ? head : span_.length - head;
      if (!check_cells(history, history.shift, span_.offset + done, bytes,
                       first_lane(span_.lanes) + (done >> shift_))) {
        return false;
      }
    }
    return true;
  }

  /// What holds for lane 0 holds for each.
  [[gnu::always_inline]] bool check_row(History& history, unsigned cell) {
    Record* kept = races_.pool.plane(history, is_load(kind) ? History::read : written_plane);
    if (!is_clear(history, cell, 0)) return false;
    if (is_load(kind) && !is_ordered(kept[cell], 0))
      kept = races_.pool.plane(history, History::other_read);
    kept[cell] = event_;
    return true;
  }

  /// Records the access in a cell for each lane, if none of them has a record that could conflict.
  [[gnu::always_inline]] bool claim_old_cells(const History& history, Record* kept, unsigned cell,
                                              Record count, Record first_lane) const {
    using WarpRecords [[gnu::vector_size(sizeof(Words)), gnu::aligned(4)]] = Record;
    constexpr auto numbers = __builtin_convertvector(lane_numbers, WarpRecords);
    WarpRecords& old = *reinterpret_cast<WarpRecords*>(kept + cell);
    WarpRecords newest = old;
#pragma unroll
    for (unsigned plane = 0; plane < history.planes.size(); ++plane) {
      const Record* records = history.planes[plane];
      if (!must_check(plane) || records == nullptr) continue;
      newest =
          __builtin_elementwise_max(newest, *reinterpret_cast<const WarpRecords*>(records + cell));
    }
    if (count == warp_size) {
      const auto* eights = reinterpret_cast<const Records*>(&newest);
      if (any(__builtin_elementwise_max(__builtin_elementwise_max(eights[0], eights[1]),
                                        __builtin_elementwise_max(eights[2], eights[3])) >= floor_))
        return false;
      old = numbers + (event_ + first_lane);
      return true;
    }
    const WarpRecords is_used = numbers < count;
    const WarpRecords is_recent = (newest >= floor_) & is_used;
    if (true_lanes(&is_recent) != 0) return false;
    old = is_used < 0 ? numbers + (event_ + first_lane) : old;
    return true;
  }

  [[gnu::always_inline]] bool check_cells(History& history, unsigned cell_shift,
                                          std::uint64_t offset, unsigned bytes, Record first_lane) {
    const unsigned first_cell = offset % (1U << Region::page_shift) >> cell_shift;
    const auto count = static_cast<Record>(bytes >> cell_shift);
    const Record cells_per_lane_shift = shift_ - cell_shift;
    Record* kept = races_.pool.plane(history, is_load(kind) ? History::read : written_plane);
    if (cells_per_lane_shift == 0 && count > static_cast<Record>(width) &&
        claim_old_cells(history, kept, first_cell, count, first_lane)) {
      return true;
    }
    const std::array<Record*, 4>& planes = history.planes;
    for (Record done = 0; done < count; done += width) {
      const unsigned cell = first_cell + done;
      const Records index = Records{0, 1, 2, 3, 4, 5, 6, 7} + done;
      const Records is_used = index < count;
      const Records lanes = (index >> cells_per_lane_shift) + first_lane;
#pragma unroll
      for (unsigned plane = 0; plane < planes.size(); ++plane) {
        if (!must_check(plane) || planes[plane] == nullptr) continue;
        const Records records = *reinterpret_cast<Records*>(planes[plane] + cell);
        if (any((records >= floor_) & is_used) &&
            (is_non_coherent() || any(~is_ordered(records, lanes) & is_used))) {
          return false;
        }
      }
      Records& old = *reinterpret_cast<Records*>(kept + cell);
      Records replaces = is_used;
      if (is_load(kind) && any((old >= floor_) & is_used)) {
        replaces &= is_ordered(old, lanes);
        if (const Records others = is_used & ~replaces; any(others)) {
          auto& other =
              *reinterpret_cast<Records*>(races_.pool.plane(history, History::other_read) + cell);
          other = others < 0 ? lanes + event_ : other;
        }
      }
      old = replaces < 0 ? lanes + event_ : old;
    }
    return true;
  }

  /// Not for plain stores, whose lanes conflict with each other.
  [[gnu::always_inline]] bool check_uniform() {
    const auto first = static_cast<Record>(first_lane(span_.lanes));
    const auto last = static_cast<Record>(last_lane(span_.lanes));
    History& history = races_.pool.history(region_, span_.offset, shift_);
    const unsigned first_cell = history.cell(span_.offset);
    for (unsigned cell = first_cell; cell < first_cell + (span_.bytes >> history.shift); ++cell) {
      if (!is_clear(history, cell, no_lane)) return false;
      if constexpr (is_load(kind)) {
        Record& read = races_.pool.plane(history, History::read)[cell];
        if (is_ordered(read, first)) read = event_ + first;
      }
      races_.pool.plane(history, is_load(kind) ? History::other_read : written_plane)[cell] =
          event_ + last;
    }
    return true;
  }

  [[gnu::always_inline]] bool is_clear(const History& history, unsigned cell, Record lane) const {
#pragma unroll
    for (unsigned plane = 0; plane < history.planes.size(); ++plane) {
      if (!must_check(plane) || history.planes[plane] == nullptr) continue;
      const Record record = history.planes[plane][cell];
      if (record >= floor_ && (is_non_coherent() || !is_ordered(record, lane))) return false;
    }
    return true;
  }

  /// Copies what the loop over the lanes needs of one page, so that it stays in registers.
  struct Page {
    History* history = nullptr;
    Record* own = nullptr;
    std::array<const Record*, 4> planes{};  ///< Never null.
  };

  /// Records the access there, if none of the cells has a recent record that matters to it.
  [[gnu::always_inline]] bool claim_four_cells(const Page& page, unsigned cell,
                                               Record record) const {
    using Four [[gnu::vector_size(16), gnu::aligned(4)]] = Record;
    Four& own = *reinterpret_cast<Four*>(page.own + cell);
    Four newest = own;
#pragma unroll
    for (unsigned plane = 0; plane < page.planes.size(); ++plane) {
      if (!must_check(plane)) continue;
      newest = __builtin_elementwise_max(newest,
                                         *reinterpret_cast<const Four*>(page.planes[plane] + cell));
    }
    if (__builtin_reduce_or(newest >= floor_) != 0) return false;
    own = Four{} + record;
    return true;
  }

  [[gnu::always_inline]] bool claim_cell(const Page& page, unsigned cell, Record lane) {
    Record newest = 0;
#pragma unroll
    for (unsigned plane = 0; plane < page.planes.size(); ++plane) {
      if (must_check(plane)) newest = std::max(newest, page.planes[plane][cell]);
    }
    if (newest >= floor_ && !is_clear(*page.history, cell, lane)) [[unlikely]] {
      return false;
    }
    Record* kept = page.own;
    if (is_load(kind) && kept[cell] >= floor_ && !is_ordered(kept[cell], lane))
      kept = races_.pool.plane(*page.history, History::other_read);
    kept[cell] = event_ + lane;
    return true;
  }

  /// `places` are where in the page the lanes' bytes are.
  [[gnu::always_inline]] bool check_page(History& history, LaneMask lanes,
                                         const std::uint32_t* places) {
    Page page{&history, races_.pool.plane(history, is_load(kind) ? History::read : written_plane)};
#pragma unroll
    for (unsigned plane = 0; plane < page.planes.size(); ++plane) {
      const Record* records = history.planes[plane];
      page.planes[plane] = records != nullptr ? records : History::empty_plane.data();
    }
    const unsigned shift = history.shift;
    if (shift == shift_) {
      for (const unsigned lane : EachLane{lanes}) {
        if (!claim_cell(page, places[lane] >> shift, static_cast<Record>(lane))) return false;
      }
      return true;
    }
    for (const unsigned each : EachLane{lanes}) {
      const auto lane = static_cast<Record>(each);
      unsigned cell = places[each] >> shift;
      const unsigned end = cell + (1U << (shift_ - shift));
      while (end - cell >= 4 && claim_four_cells(page, cell, event_ + lane)) cell += 4;
      for (; cell != end; ++cell) {
        if (!claim_cell(page, cell, lane)) return false;
      }
    }
    return true;
  }

  /// Page by page. Lanes that meet in a cell still come in their order.
  [[gnu::always_inline]] bool check_scattered() {
    constexpr std::uint32_t page_bytes = 1U << Region::page_shift;
    const Words offsets = span_.distances + static_cast<std::uint32_t>(span_.offset % page_bytes);
    const Words pages = offsets / page_bytes;
    const Words places = offsets % page_bytes;
    const auto* numbers = reinterpret_cast<const std::uint32_t*>(&pages);
    for (LaneMask rest = span_.lanes; rest != 0;) {
      const std::uint32_t page = numbers[first_lane(rest)];
      const auto is_there = pages == page;
      const LaneMask lanes = rest & true_lanes(&is_there);
      History& history =
          races_.pool.history(region_, span_.offset + std::uint64_t{page} * page_bytes, shift_);
      if (!check_page(history, lanes, reinterpret_cast<const std::uint32_t*>(&places)))
        return false;
      rest &= ~lanes;
    }
    return true;
  }

  Races& races_;
  const Access& access_;
  const WarpSpan& span_;
  Region& region_;
  const RecentRecords& recent_;
  const Record floor_;
  const Record event_;
  const unsigned shift_;
};

}  // namespace wf::sim
