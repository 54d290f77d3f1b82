#include "simulator/checks/footprint.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace wf::sim {
namespace {

constexpr std::uint64_t small_region = std::uint64_t{4} << 20;
constexpr std::uint64_t largest_bitmapped = std::uint64_t{256} << 20;

std::size_t words_for(std::uint64_t bytes) { return bytes / 64 + 1; }

void set_bits(std::span<std::uint64_t> bitmap, Extent extent) {
  while (!extent.empty()) {
    const std::uint64_t count = std::min(extent.size(), 64 - extent.begin % 64);
    bitmap[extent.begin / 64] |= ~std::uint64_t{0} >> (64 - count) << extent.begin % 64;
    extent.begin += count;
  }
}

/// Appends the runs of ones, and clears them. The last bit must be zero.
void take_runs(std::span<std::uint64_t> bitmap, std::vector<Extent>& runs) {
  bool in_run = false;
  for (std::size_t i = 0; i < bitmap.size(); ++i) {
    const std::uint64_t word = std::exchange(bitmap[i], 0);
    for (std::uint64_t edges = word ^ (word << 1 | (in_run ? 1 : 0)); edges != 0;
         edges &= edges - 1) {
      const std::uint64_t offset = 64 * i + std::countr_zero(edges);
      if (!in_run) runs.push_back({offset, offset});
      runs.back().end = offset;
      in_run = !in_run;
    }
  }
}

}  // namespace

void Footprint::add_scattered(const WarpSpan& span, Touched::How how) {
  const Region& region = *span.region;
  const std::uint64_t offset = span.offset;
  const auto* distances = reinterpret_cast<const std::uint32_t*>(&span.distances);
  const LaneMask lanes = span.lanes;
  const unsigned bytes = span.bytes;
  List& list = list_for(region, how);
  if (region.size > small_region && !list.has_bits) {
    for (const unsigned lane : EachLane{lanes}) add(region, how, offset + distances[lane], bytes);
    return;
  }
  list.use_bitmap(region.size);
  const std::uint64_t ones = (std::uint64_t{1} << bytes) - 1;
  for (const unsigned lane : EachLane{lanes}) {
    const std::uint64_t first = offset + distances[lane];
    list.bitmap[first / 64] |= ones << first % 64;
  }
}

void Footprint::List::finish(std::uint64_t region_bytes) {
  if (!std::exchange(has_bits, false)) return merge();
  const std::span words = std::span(bitmap).first(words_for(region_bytes));
  for (const Extent extent : extents) set_bits(words, extent);
  extents.clear();
  take_runs(words, extents);
}

void Footprint::List::use_bitmap(std::uint64_t region_bytes) {
  if (!std::exchange(has_bits, true) && bitmap.size() < words_for(region_bytes))
    bitmap.resize(words_for(region_bytes));
}

void Footprint::List::append(Extent extent, std::uint64_t region_bytes) {
  if (has_bits && !extents.empty()) return set_bits(bitmap, std::exchange(extents.back(), extent));
  extents.push_back(extent);
  // From here on, sorting them would take longer than scanning the bitmap.
  if (region_bytes <= largest_bitmapped && extents.size() > 16 + region_bytes / 8192)
    use_bitmap(region_bytes);
  if (extents.size() > 2 * merged + 4096) merge();
}

void Footprint::List::merge() {
  if (extents.size() < 2) return;
  std::ranges::sort(extents, {}, &Extent::begin);
  std::size_t last = 0;
  for (const Extent extent : extents) {
    if (extent.begin <= extents[last].end) {
      extents[last].end = std::max(extents[last].end, extent.end);
    } else {
      extents[++last] = extent;
    }
  }
  merged = last + 1;
  extents.resize(merged);
}

void Footprint::begin_launch(bool is_wanted) {
  is_wanted_ = is_wanted;
  ranges_.clear();
}

void Footprint::end_launch(std::span<Region* const> regions, const Region* hidden) {
  if (!is_wanted_) return;
  // Visiting the regions by address keeps each way's ranges sorted.
  by_address_.assign(regions.begin(), regions.end());
  std::ranges::sort(by_address_, {}, &Region::address);
  for (std::size_t way = 0; way < ways; ++way) {
    for (const Region* region : by_address_) {
      const std::size_t index = ways * region->launch_index + way;
      if (index >= lists_.size()) continue;
      List& list = lists_[index];
      list.finish(region->size);
      if (region == hidden || region->is_freed) list.extents.clear();
      for (const Extent extent : list.extents) {
        ranges_.push_back(
            {region->address + extent.begin, extent.size(), static_cast<Touched::How>(way)});
      }
      list.extents.clear();
      list.merged = 0;
    }
  }
}

}  // namespace wf::sim
