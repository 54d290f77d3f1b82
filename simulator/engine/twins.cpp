#include "simulator/engine/twins.hpp"

#include <utility>

namespace wf::sim {
namespace {

/// The lanes that hold in `slot` something else than the lane `distance` away does.
template <unsigned distance, std::size_t... lane>
[[gnu::always_inline]] inline LaneMask differing(const Warp& warp, Slot slot, unsigned bytes,
                                                 std::index_sequence<lane...>) {
  if (slot.lane_bytes == 8) {
    const std::uint64_t* words = warp.words<std::uint64_t>(slot);
    return ((words[lane] != words[lane ^ distance] ? lane_bit(lane) : 0) | ...);
  }
  const Words words = *reinterpret_cast<const Words*>(warp.words<std::uint32_t>(slot));
  const Words others = __builtin_shufflevector(words, words, (lane ^ distance)...);
  const auto differs = ((words ^ others) & lanes_below(8 * std::min(bytes, 4U))) != 0;
  return true_lanes(&differs);
}

/// Returns the distance if `lanes` are pairs of twins that far apart, and leaves the last of each,
/// whose value counts.
template <unsigned distance>
[[gnu::always_inline]] inline unsigned pair_off(const Warp& warp, const Op& store,
                                                LaneMask& lanes) {
  const auto& access = store.state<Access>();
  const LaneMask firsts = first_twins(lanes, distance);
  if (lanes != (firsts | firsts << distance)) return 0;
  const unsigned compared = (access.butterfly & distance) != 0 ? 1 : store.sources;
  for (unsigned i = 0; i < compared; ++i) {
    const unsigned bytes = i == 0 ? 8 : access.element_bytes;
    if (lanes &
        differing<distance>(warp, store.source(i), bytes, std::make_index_sequence<warp_size>{}))
      return 0;
  }
  lanes = firsts << distance;
  return distance;
}

[[gnu::always_inline]] inline std::uint8_t find_twins(const Warp& warp, const Op& store,
                                                      LaneMask lanes) {
  if (!store.state<Access>().may_have_twins) return 0;
  for (unsigned i = 0; warp.on_slow_path && i < store.sources; ++i) {
    if ((warp.frame->undefined.lanes(store.source(i)) & lanes) != 0) return 0;
  }
  unsigned twins = pair_off<16>(warp, store, lanes);
  twins |= pair_off<8>(warp, store, lanes);
  twins |= pair_off<4>(warp, store, lanes);
  twins |= pair_off<2>(warp, store, lanes);
  return twins | pair_off<1>(warp, store, lanes);
}

}  // namespace

std::uint8_t twins_of(const Warp& warp, const Op& store, LaneMask lanes) {
  return find_twins(warp, store, lanes);
}

WARPFUZZ_VECTOR_CODE std::uint8_t twins_of_fast(const Warp& warp, const Op& store, LaneMask lanes) {
  return find_twins(warp, store, lanes);
}

}  // namespace wf::sim
