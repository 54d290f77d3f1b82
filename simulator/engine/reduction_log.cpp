#include "simulator/engine/reduction_log.hpp"

#include "simulator/engine/float_mode.hpp"

namespace wf::sim {
namespace {

constexpr std::size_t most_words = std::size_t{16} << 20;

}  // namespace

bool ReductionLog::add(const Reduction& reduction, std::span<const std::uint32_t> values,
                       const std::uint32_t* distances) {
  if (words_.size() >= most_words) return false;
  Entry& entry = entries_.emplace_back(reduction, words_.size());
  words_.insert(words_.end(), values.begin(), values.end());
  if (distances == nullptr) return true;
  entry.distances = words_.size();
  words_.insert(words_.end(), distances, distances + warp_size);
  return true;
}

std::size_t ReductionLog::apply(std::size_t first, std::uint64_t end, const AddressSpace& space,
                                Stripe stripe) const {
  const DefaultFloatMode float_mode;
  for (; first < entries_.size() && entries_[first].block < end; ++first) {
    const Entry& entry = entries_[first];
    const auto apply_to = [&](LaneMask lanes, const std::uint32_t* distances) {
      const Region& region = *space.find(entry.address);
      entry.apply(region.data + (entry.address - region.address), &words_[entry.values], distances,
                  lanes);
    };
    const unsigned lowest = first_lane(entry.lanes);
    const std::uint64_t last = entry.address + (last_lane(entry.lanes) - lowest) * entry.bytes;
    if (entry.distances == 0 && stripe.holds(entry.address) == stripe.holds(last)) {
      if (stripe.holds(last)) apply_to(entry.lanes, nullptr);
      continue;
    }
    std::array<std::uint32_t, warp_size> distances;
    LaneMask lanes = 0;
    for (const unsigned lane : EachLane{entry.lanes}) {
      distances[lane] =
          entry.distances != 0 ? words_[entry.distances + lane] : (lane - lowest) * entry.bytes;
      lanes |= stripe.holds(entry.address + distances[lane]) ? lane_bit(lane) : 0;
    }
    if (lanes != 0) apply_to(lanes, distances.data());
  }
  return first;
}

void ReductionLog::clear() {
  entries_.clear();
  words_.clear();
}

}  // namespace wf::sim
