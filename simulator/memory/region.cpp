#include "simulator/memory/region.hpp"

#include <bit>
#include <new>
#include <utility>

namespace wf::sim {
namespace {

std::uint64_t table_bytes(std::uint64_t capacity) {
  return ((capacity >> Region::page_shift) + 1) * sizeof(void*);
}

}  // namespace

std::uint64_t Region::storage_for(std::uint64_t capacity) {
  return 2 * slack + 2 * capacity + table_bytes(capacity) +
         bitmap_words(capacity / sector_bytes) * sizeof(std::uint64_t);
}

void Region::attach(Pages pages, std::uint64_t capacity) {
  storage = std::move(pages);
  data = storage.data() + slack;
  defined = reinterpret_cast<std::uint8_t*>(data + capacity);
  histories = reinterpret_cast<History**>(data + 2 * capacity);
  deferred = reinterpret_cast<std::uint64_t*>(data + 2 * capacity + table_bytes(capacity));
}

void Region::reset(std::uint64_t bytes) {
  clear();
  size = bytes;
  const std::uint64_t capacity = std::bit_ceil(std::max<std::uint64_t>(bytes, 256));
  if (storage.size() < storage_for(capacity)) attach(Pages(storage_for(capacity)), capacity);
}

void Region::clear() {
  abandon();
  wipe();
}

void Region::abandon() {
  if (!dirty.empty()) {
    stale = stale.empty() ? dirty : stale.joined(dirty);
    if (has_masks) zero_pages(masks_to_write(dirty.begin), dirty.size());
  }
  if (!deferred_sectors.empty()) take_runs(deferred, deferred_sectors, [](Extent) {});
  dirty = deferred_sectors = {UINT64_MAX, 0};
  known_defined = {};
  stored_bytes = 0;
  is_giant = has_masks = false;
  if (origins.size() != 0) origins = {};
}

void Region::define(std::uint64_t offset, std::uint64_t bytes) {
  mark_stored(offset, bytes);
  know({offset, offset + bytes});
}

void Region::know(Extent offsets) {
  if (known_defined.empty()) {
    known_defined = offsets;
  } else if (offsets.begin <= known_defined.end && offsets.end >= known_defined.begin) {
    known_defined = known_defined.joined(offsets);
  } else {
    if (offsets.size() > known_defined.size()) std::swap(offsets, known_defined);
    std::memset(masks_to_write(offsets.begin), 0xff, offsets.size());
  }
}

void Region::know_deferred() {
  defers_masks = false;
  take_runs(deferred, std::exchange(deferred_sectors, {UINT64_MAX, 0}), [&](Extent sectors) {
    know({sectors.begin * sector_bytes, sectors.end * sector_bytes});
  });
}

void Region::stop_knowing(std::uint64_t offset, std::uint64_t bytes) {
  settle_masks();
  if (known_defined.within({offset, offset + bytes}).empty()) return;
  Extent kept = known_defined.within({0, offset});
  Extent spelled_out = known_defined.within({offset + bytes, size});
  if (kept.size() < spelled_out.size()) std::swap(kept, spelled_out);
  if (!spelled_out.empty() && !is_giant)
    std::memset(masks_to_write(spelled_out.begin), 0xff, spelled_out.size());
  known_defined = kept.empty() ? Extent{} : kept;
}

void Region::forget(std::uint64_t offset, std::uint64_t bytes) {
  if (defined == nullptr) return;
  stop_knowing(offset, bytes);
  const Extent range = dirty.within({offset, offset + bytes});
  if (range.empty()) return;
  if (has_masks) zero_pages(masks_to_write(range.begin), range.size());
  if (origins.size() != 0) {
    zero_pages(origins.data<OriginId>() + range.begin, range.size() * sizeof(OriginId));
  }
}

bool Region::is_defined(std::uint64_t offset, std::uint64_t bytes) const {
  if (known_defined.covers(offset, bytes)) return true;
  const auto masks_are_full = [&](Extent range) {
    constexpr std::uint64_t piece = 4096;
    for (std::uint64_t first = range.begin; first < range.end; first += piece) {
      std::uint8_t all = 0xff;
      for (std::uint64_t i = first; i < std::min(range.end, first + piece); ++i) all &= defined[i];
      if (all != 0xff) return false;
    }
    return true;
  };
  const Extent range{offset, offset + bytes};
  return masks_are_full(range.within({0, known_defined.begin})) &&
         masks_are_full(range.within({known_defined.end, size}));
}

void Region::set_undefined(std::uint64_t offset, std::uint8_t bits, OriginId origin) {
  if (defined == nullptr) return;
  stop_knowing(offset, 1);
  *masks_to_write(offset) = ~bits;
  if (origins.size() == 0) origins = Pages(size * sizeof(OriginId));
  origins.data<OriginId>()[offset] = origin;
}

void Region::set_undefined(Extent offsets, OriginId origin) {
  if (defined == nullptr) return;
  stop_knowing(offsets.begin, offsets.size());
  if (origins.size() == 0) origins = Pages(size * sizeof(OriginId));
  std::fill_n(masks_to_write(offsets.begin), offsets.size(), 0);
  std::fill_n(origins.data<OriginId>() + offsets.begin, offsets.size(), origin);
}

void Region::borrow(const Region& other) {
  static_cast<Allocation&>(*this) = other;
  lender = &other;
  data = other.data;
  defined = other.defined;
  known_defined = other.known_defined;
}

void Region::copy_borrowed() {
  const Extent range = lender->dirty;
  if (!range.empty() && range.size() > std::uint64_t{64} << 20) throw std::bad_alloc();
  // `attach` put the masks halfway between the data and the histories.
  data = storage.data() + slack;
  defined =
      reinterpret_cast<std::uint8_t*>(data + (reinterpret_cast<std::byte*>(histories) - data) / 2);
  wipe();
  if (!range.empty()) {
    std::memcpy(data + range.begin, lender->data + range.begin, range.size());
    if (lender->has_masks && !known_defined.covers(range.begin, range.size()))
      std::memcpy(masks_to_write(range.begin), lender->defined + range.begin, range.size());
    dirty = range;
  }
  lender = nullptr;
}

}  // namespace wf::sim
