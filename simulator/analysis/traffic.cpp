#include "simulator/analysis/traffic.hpp"

#include <algorithm>
#include <vector>

namespace wf::sim {
namespace {

constexpr unsigned banks = 32;
constexpr unsigned bank_bytes = 4;

}  // namespace

/// The distinct `unit`-byte pieces that the lanes touch.
std::vector<std::uint64_t> TrafficCounter::pieces(const Lanes& all, LaneMask lanes, unsigned unit) {
  std::vector<std::uint64_t> found;
  for (const unsigned lane : EachLane{lanes}) {
    for (unsigned offset = 0; offset < all.bytes[lane]; offset += unit) {
      found.push_back((all.addresses[lane] + offset) / unit);
    }
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

bool TrafficCounter::begin_launch(const LaunchEvent& launch) {
  if (!is_on || launch.is_rerun) return false;
  const auto [index, is_new] = indices_.try_emplace(std::string(launch.symbol), traffic_.size());
  if (is_new) traffic_.push_back({std::string(launch.kernel)});
  running_ = &traffic_[index->second];
  ++running_->launches;
  global_.lanes = shared_.lanes = 0;
  return true;
}

void TrafficCounter::access(const LaneAccess& event) {
  if (!event.region.can_race()) return;
  Lanes& all = event.region.is_global() ? global_ : shared_;
  if (event.region.is_global()) running_->requested_bytes += event.bytes;
  // A copy that is cut short reads its bytes one by one.
  if (!has_lane(all.lanes, event.lane)) all.addresses[event.lane] = event.address();
  all.bytes[event.lane] = event.address() + event.bytes - all.addresses[event.lane];
  all.lanes |= lane_bit(event.lane);
}

void TrafficCounter::end_instruction() {
  running_->sectors += pieces(global_, global_.lanes, sector_bytes).size();
  if (shared_.lanes != 0) count_bank_conflicts();
  global_.lanes = shared_.lanes = 0;
}

void TrafficCounter::count_bank_conflicts() {
  ++running_->shared_accesses;
  // Wide accesses are served by halves or quarters of the warp, which cannot conflict.
  const unsigned group =
      std::min(warp_size, banks * bank_bytes / shared_.bytes[first_lane(shared_.lanes)]);
  for (unsigned first = 0; first < warp_size; first += group) {
    std::array<unsigned, banks> words{};
    const LaneMask lanes = shared_.lanes & lanes_below(group) << first;
    for (const std::uint64_t word : pieces(shared_, lanes, bank_bytes)) {
      ++words[word % banks];
    }
    running_->bank_conflicts += std::max(std::ranges::max(words), 1U) - 1;
  }
}

}  // namespace wf::sim
