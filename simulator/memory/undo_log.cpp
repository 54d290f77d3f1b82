#include "simulator/memory/undo_log.hpp"

#include <cstring>

namespace wf::sim {
namespace {

constexpr std::size_t capacity = std::size_t{256} << 20;
constexpr std::size_t most_kept = std::size_t{16} << 20;

}  // namespace

std::byte* UndoLog::copy(const void* from, std::size_t bytes) {
  std::byte* to = copies_.data() + used_;
  std::memcpy(to, from, bytes);
  used_ += bytes;
  return to;
}

const std::byte* UndoLog::save(Region& region, Extent offsets) {
  const std::size_t bytes = offsets.size();
  if (used_ + bytes * (2 + sizeof(OriginId)) > capacity) give_up();
  if (!is_complete_) return nullptr;
  if (copies_.size() == 0) copies_ = Pages(capacity);
  Saved& saved = saved_.emplace_back(&region, offsets, copy(region.data + offsets.begin, bytes));
  if (region.known_defined.covers(offsets.begin, bytes)) return saved.data;

  std::byte* masks = copy(region.defined + offsets.begin, bytes);
  if (const Extent known = region.known_defined.within(offsets); !known.empty()) {
    std::memset(masks + (known.begin - offsets.begin), 0xff, known.size());
  }
  saved.defined = masks;
  if (region.origins.size() != 0) {
    saved.origins = copy(region.origins.data<OriginId>() + offsets.begin, bytes * sizeof(OriginId));
  }
  return saved.data;
}

void UndoLog::restore() const {
  for (const auto& [region, offsets, data, defined, origins] : saved_) {
    const std::size_t bytes = offsets.size();
    std::memcpy(region->data + offsets.begin, data, bytes);
    if (defined == nullptr) {
      region->define(offsets.begin, bytes);
      continue;
    }
    region->forget(offsets.begin, bytes);
    std::memcpy(region->masks_to_write(offsets.begin), defined, bytes);
    if (origins == nullptr) continue;
    std::memcpy(region->origins.data<OriginId>() + offsets.begin, origins,
                bytes * sizeof(OriginId));
  }
}

void UndoLog::clear() {
  if (used_ > most_kept) copies_ = {};
  is_complete_ = true;
  saved_.clear();
  used_ = 0;
}

}  // namespace wf::sim
