#include "simulator/checks/history.hpp"

#include <algorithm>

namespace wf::sim {
namespace {

unsigned cells_of(const History& history) {
  return (history.bytes + (1U << history.shift) - 1) >> history.shift;
}

/// Gives each lane of each row `1 << shift` of the cells, which have room for a last whole warp.
void spread_rows(const Record* rows, std::span<Record> cells, unsigned shift) {
  for (unsigned first = 0; first < cells.size(); first += warp_size) {
    // An old record from another use of this memory may have any lane.
    const Record row = rows[first / warp_size >> shift] & -Record{warp_size};
    *reinterpret_cast<Words*>(&cells[first]) = ((lane_numbers + first) >> shift) % warp_size + row;
  }
}

}  // namespace

History& HistoryPool::make_or_refine(Region& region, std::uint64_t offset, unsigned shift) {
  constexpr std::uint64_t page_bytes = std::uint64_t{1} << Region::page_shift;
  History*& entry = region.histories[offset / page_bytes];
  if (entry == nullptr) {
    if (used_histories_ == histories_.size()) histories_.emplace_back();
    const std::uint64_t rest = region.size - offset / page_bytes * page_bytes;
    entry = &histories_[used_histories_++];
    return *entry = {{},
                     shift,
                     static_cast<unsigned>(std::min(rest, page_bytes)),
                     &entry,
                     region.is_global() ? &region : nullptr};
  }
  History& history = *entry;
  const bool had_rows = history.has_rows();
  if (had_rows) shift = std::min(shift, history.shift - record_lane_bits);
  const unsigned finer = std::exchange(history.shift, shift) - shift;
  const unsigned cells = cells_of(history);
  for (Record*& plane : history.planes) {
    if (plane == nullptr) continue;
    const Record* coarse = std::exchange(plane, allocate(history));
    if (had_rows) {
      spread_rows(coarse, {plane, cells}, finer - record_lane_bits);
    } else {
      for (unsigned cell = 0; cell < cells; ++cell) plane[cell] = coarse[cell >> finer];
    }
  }
  return history;
}

Record* HistoryPool::add_plane(History& history, History::Plane plane) {
  auto& planes = history.planes;
  planes[plane] = allocate(history);
  const bool is_read_and_written =
      planes[History::updated] != nullptr ||
      (planes[History::stored] != nullptr && planes[History::read] != nullptr);
  if (is_read_and_written && history.unsaved != nullptr) {
    Region& region = *std::exchange(history.unsaved, nullptr);
    const std::uint64_t first = (history.owner - region.histories) << Region::page_shift;
    const std::byte* saved = undo.save(region, {first, first + history.bytes});
    if (plane == History::stored) history.original = saved;
  }
  return planes[plane];
}

Record* HistoryPool::allocate(const History& history) {
  constexpr std::size_t line = 16;
  const std::size_t records = (cells_of(history) + warp_size + line - 1) / line * line;
  if (used_records_ % chunk_records + records > chunk_records) {
    used_records_ += chunk_records - used_records_ % chunk_records;
  }
  if (used_records_ / chunk_records == chunks_.size()) {
    chunks_.emplace_back(chunk_records * sizeof(Record));
  }
  const std::size_t first = std::exchange(used_records_, used_records_ + records);
  return chunks_[first / chunk_records].data<Record>() + first % chunk_records;
}

void HistoryPool::make_room(Region& region, Record floor) {
  const bool is_new = region.read_log == nullptr;
  if (is_new) {
    if (used_logs_ == logs_.size()) logs_.emplace_back();
    region.read_log = &logs_[used_logs_++];
    region.read_log->owner = &region.read_log;
  }
  ReadLog& log = *region.read_log;
  if (is_new || log.used == longest_log || log.is_all_below(floor)) {
    log.has_dropped_entries = !is_new;
    log.clear();
  }
  if (log.used < log.room) return;
  log.storage.resize(std::max<std::size_t>(2 * log.used, 16));
  log.room = log.storage.size();
}

void HistoryPool::end_launch() {
  for (std::size_t i = 0; i < used_histories_; ++i) *histories_[i].owner = nullptr;
  for (std::size_t i = 0; i < used_logs_; ++i) *logs_[i].owner = nullptr;
  used_histories_ = used_logs_ = used_records_ = 0;
  constexpr std::size_t most_kept_chunks = 16;
  if (chunks_.size() > most_kept_chunks) chunks_.resize(most_kept_chunks);
}

void HistoryPool::erase_records() {
  for (const Pages& chunk : chunks_) zero_pages(chunk.data(), chunk.size());
  for (ReadLog& log : logs_) {
    log.has_dropped_entries = true;
    log.clear();
  }
}

}  // namespace wf::sim
