#include "simulator/checks/footprint.hpp"

#include <algorithm>

namespace wf::sim {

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
      if (region == hidden || region->is_freed) list.extents.clear();
      list.merge();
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
