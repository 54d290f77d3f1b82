#include "simulator/checks/footprint.hpp"

#include <algorithm>
#include <utility>

namespace wf::sim {
namespace {

constexpr std::uint64_t small_region = std::uint64_t{4} << 20;
constexpr std::uint64_t largest_bitmapped = std::uint64_t{256} << 20;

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
  list.has_bits = true;
  std::uint64_t* bitmap = list.bytes.words(region.size);
  const std::uint64_t ones = (std::uint64_t{1} << bytes) - 1;
  for (const unsigned lane : EachLane{lanes}) {
    const std::uint64_t first = offset + distances[lane];
    bitmap[first / 64] |= ones << first % 64;
  }
}

void Footprint::Bitmap::take(std::uint64_t unit, std::vector<Extent>& extents) {
  if (bits_ == 0) return;
  take_runs(words_.data(), {0, std::exchange(bits_, 0)},
            [&](Extent run) { extents.push_back({run.begin * unit, run.end * unit}); });
}

void Footprint::List::mark(Extent extent, std::uint64_t region_bytes) {
  if ((extent.begin | extent.end) % sector_bytes != 0)
    return set_bits(bytes.words(region_bytes), extent);
  set_bits(sectors.words(region_bytes / sector_bytes),
           {extent.begin / sector_bytes, extent.end / sector_bytes});
}

void Footprint::List::finish(std::uint64_t region_bytes) {
  if (!std::exchange(has_bits, false)) return merge();
  for (const Extent extent : extents) mark(extent, region_bytes);
  extents.clear();
  bytes.take(1, extents);
  sectors.take(sector_bytes, extents);
  merge();
}

void Footprint::List::append(Extent extent, std::uint64_t region_bytes) {
  if (has_bits && !extents.empty()) return mark(extent, region_bytes);
  extents.push_back(extent);
  // From here on, sorting them would take longer than scanning the bitmaps.
  has_bits |= region_bytes <= largest_bitmapped && extents.size() > 16 + region_bytes / 8192;
  if (extents.size() > 2 * merged + 4096) merge();
}

void Footprint::List::merge() {
  if (extents.size() < 2) return;
  if (!std::ranges::is_sorted(extents, {}, &Extent::begin))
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
