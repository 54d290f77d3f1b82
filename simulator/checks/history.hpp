// Who last read and wrote each piece of memory in this launch.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "simulator/memory/region.hpp"
#include "simulator/memory/undo_log.hpp"
#include "simulator/ptx/lanes.hpp"

namespace wf::sim {

/// One lane's access: its instruction's time, then five bits for the lane. Records are never
/// erased. One from before the launch is simply too old to conflict with anything.
using Record = std::int32_t;
inline constexpr unsigned record_lane_bits = 5;

constexpr unsigned lane_of(Record record) { return record % warp_size; }

/// The records of one page. A cell is as wide as the narrowest access that the page has seen, so a
/// kernel of 16-byte accesses pays for a quarter of the records.
///
/// A page that has only seen whole warps access aligned rows of one width has a cell for each row.
/// It holds lane 0's record, and stands for the other lanes' too.
struct History {
  enum Plane : std::uint8_t {
    stored,      ///< The last plain store.
    updated,     ///< The last atomic or volatile store, or a store that raced with the last.
    read,        ///< The oldest read that no later read is ordered after.
    other_read,  ///< The latest of the other reads.
  };

  static constexpr unsigned widest_shift = 4;
  static constexpr std::array<Record, 1U << Region::page_shift> empty_plane{};

  /// Null while a plane is empty. There is room for a warp's records past the last cell.
  std::array<Record*, 4> planes{};
  unsigned shift = 0;  ///< The logarithm of a cell's width.
  unsigned bytes = 0;
  History** owner = nullptr;
  Region* unsaved =
      nullptr;  ///< Its region, if that is global and the page is not in the undo log.
  const std::byte* original = nullptr;  ///< Its bytes before the launch, if they were saved.

  [[nodiscard]] bool has_rows() const { return shift > widest_shift; }
  [[nodiscard]] unsigned cell(std::uint64_t offset) const {
    return (offset % (1U << Region::page_shift)) >> shift;
  }
};

/// Reads of a region that has had no store in this launch or, if shared, since the last barrier.
/// Mostly none comes, and they never need a `History`.
struct ReadLog {
  static constexpr std::uint32_t consecutive = UINT32_MAX;
  static constexpr std::uint32_t uniform = UINT32_MAX - 1;

  struct Entry {
    std::uint64_t offset = 0;  ///< The lowest.
    Record event = 0;
    LaneMask lanes = 0;
    std::uint32_t bytes = 0;
    /// One of the two constants, or an index into `distances`.
    std::uint32_t shape = consecutive;
  };
  using Distances = std::array<std::uint32_t, warp_size>;

  std::vector<Entry> storage;
  std::size_t used = 0;
  std::size_t room = 0;              ///< The size of `storage`.
  std::vector<Distances> distances;  ///< Each lane's distance from `Entry::offset`.
  ReadLog** owner = nullptr;
  bool has_dropped_entries = false;

  /// `HistoryPool::log` has made room for one.
  [[gnu::always_inline]] Entry& add() { return storage[used++]; }
  [[nodiscard]] std::span<const Entry> entries() const { return {storage.data(), used}; }
  [[nodiscard, gnu::always_inline]] bool is_all_below(Record floor) const {
    return floor != 0 && used != 0 && storage[used - 1].event < floor;
  }
  void clear() {
    used = 0;
    distances.clear();
  }
};

/// Hands out a launch's histories and logs, and takes them all back at its end.
class HistoryPool {
 public:
  /// The history of the page at `offset`, with cells no wider than `1 << shift`.
  [[gnu::always_inline]] History& history(Region& region, std::uint64_t offset, unsigned shift) {
    History* known = region.histories[offset >> Region::page_shift];
    if (known != nullptr && known->shift <= shift) [[likely]] {
      return *known;
    }
    return make_or_refine(region, offset, shift);
  }
  /// The same with a cell for each row of `1 << row_shift` bytes, or null if it has other cells.
  [[gnu::always_inline]] History* rows(Region& region, std::uint64_t offset, unsigned row_shift) {
    History* known = region.histories[offset >> Region::page_shift];
    if (known == nullptr) [[unlikely]] {
      return &make_or_refine(region, offset, row_shift);
    }
    return known->shift == row_shift ? known : nullptr;
  }
  /// Before the access changes the page.
  Record* plane(History& history, History::Plane plane) {
    Record* records = history.planes[plane];
    if (records != nullptr) [[likely]] {
      return records;
    }
    return add_plane(history, plane);
  }
  /// With room for an entry. Those below `floor` may be dropped.
  [[gnu::always_inline]] ReadLog& log(Region& region, Record floor = 0) {
    const ReadLog* log = region.read_log;
    if (log == nullptr || log->used == log->room || log->is_all_below(floor)) [[unlikely]] {
      make_room(region, floor);
    }
    return *region.read_log;
  }

  void end_launch();
  /// Makes every record 0, for when their times start again.
  void erase_records();

  /// Has each page that the launch both reads and writes. A rerun writes the others alike.
  UndoLog undo;

 private:
  /// A full log is dropped, which can only hide a race.
  static constexpr std::size_t longest_log = std::size_t{1} << 18;
  static constexpr std::size_t chunk_records = std::size_t{1} << 21;

  History& make_or_refine(Region& region, std::uint64_t offset, unsigned shift);
  Record* add_plane(History& history, History::Plane plane);
  Record* allocate(const History& history);
  void make_room(Region& region, Record floor);

  std::deque<History> histories_;
  std::size_t used_histories_ = 0;
  std::deque<ReadLog> logs_;
  std::size_t used_logs_ = 0;
  std::vector<Pages> chunks_;
  std::size_t used_records_ = 0;
};

}  // namespace wf::sim
