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

void ReductionLog::apply_below(std::uint64_t end, const AddressSpace& space) {
  const DefaultFloatMode float_mode;
  for (; applied_ < entries_.size() && entries_[applied_].block < end; ++applied_) {
    const Entry& entry = entries_[applied_];
    const Region& region = *space.find(entry.address);
    entry.apply(region.data + (entry.address - region.address), &words_[entry.values],
                entry.distances != 0 ? &words_[entry.distances] : nullptr, entry.lanes);
  }
}

void ReductionLog::clear() {
  entries_.clear();
  words_.clear();
  applied_ = 0;
}

}  // namespace wf::sim
