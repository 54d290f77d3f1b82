// The bytes that one instruction's lanes access, found with vector code.
#pragma once

#include <cstdint>
#include <utility>

#include "simulator/memory/access.hpp"

namespace wf::sim {

struct WarpSpan {
  enum class Shape : std::uint8_t {
    consecutive,  ///< Adjacent lanes access adjacent bytes.
    uniform,
    scattered,
  };

  Region* region;
  std::uint64_t offset;  ///< The lowest.
  std::uint32_t length;  ///< From there to the end of the highest.
  LaneMask lanes;
  unsigned bytes;  ///< Of each lane.
  Shape shape;
  /// If scattered, each lane's distance from `offset`. An idle lane repeats the first lane's.
  alignas(32) Words distances;
};

template <std::size_t... lane>
constexpr Words lane_numbers_of(std::index_sequence<lane...>) {
  return Words{lane...};
}
inline constexpr Words lane_numbers = lane_numbers_of(std::make_index_sequence<warp_size>{});

/// The lanes in which a comparison of `Words` holds.
template <typename Comparison>
[[gnu::always_inline]] inline LaneMask where(const Comparison& holds) {
  return true_lanes(&holds);
}

/// All ones in `lanes`.
[[gnu::always_inline]] inline auto in_lanes(LaneMask lanes) {
  return ((Words{} + 1) << lane_numbers & lanes) != 0;
}

/// The low (0) or high (1) halves of 64-bit lanes.
template <unsigned half, std::size_t... lane>
[[gnu::always_inline]] inline Words halves_of(const void* wide, std::index_sequence<lane...>) {
  const auto* words = static_cast<const Words*>(wide);
  return __builtin_shufflevector(words[0], words[1], (2 * lane + half)...);
}

/// Whether all of `lanes` are inside the one allocation or array, aligned and allowed.
[[gnu::always_inline]] inline bool find_span(const Warp& warp, const Access& access, Slot base,
                                             LaneMask lanes, WarpSpan& span) {
  constexpr auto each_lane = std::make_index_sequence<warp_size>{};
  const unsigned first = first_lane(lanes);
  const void* bases = warp.words<std::uint32_t>(base);
  const std::uint64_t first_base = warp.bits(base, first);
  const auto first_low = static_cast<std::uint32_t>(first_base);
  const std::uint64_t address = access.address(first_base);
  const unsigned bytes = access.bytes();
  Target target = resolve(warp, address);
  if (target.region == nullptr || !access.reaches(*target.region) ||
      target.region->kind == MemoryKind::registered || (address & (bytes - 1)) != 0) {
    return false;
  }

  Words low;
  if (base.lane_bytes == 4) {
    low = *static_cast<const Words*>(bases);
  } else {
    low = halves_of<0>(bases, each_lane);
    const Words high = halves_of<1>(bases, each_lane);
    if ((~where(high == static_cast<std::uint32_t>(first_base >> 32)) & lanes) != 0) return false;
  }

  span.region = target.region;
  span.lanes = lanes;
  span.bytes = bytes;
  const unsigned count = std::popcount(lanes);
  const unsigned shift = std::countr_zero(bytes);
  if (target.lane_stride == 0) {
    span.offset = target.offset;
    const Words expected = (lane_numbers << shift) + (first_low - (first << shift));
    if ((~where(low == expected) & lanes) == 0 && lanes >> first == lanes_below(count)) {
      span.shape = WarpSpan::Shape::consecutive;
      span.length = count << shift;
      return target.holds(span.length) && first_low <= UINT32_MAX - span.length;
    }
    if ((~where(low == first_low) & lanes) == 0) {
      span.shape = WarpSpan::Shape::uniform;
      span.length = bytes;
      return target.holds(bytes);
    }
  }

  if (lanes != all_lanes) low = in_lanes(lanes) ? low : first_low;
  const std::uint32_t lowest = __builtin_reduce_min(low);
  const std::uint64_t length = std::uint64_t{__builtin_reduce_max(low)} - lowest + bytes;
  span.distances = low - lowest;
  target.offset -= first_low - lowest;
  if (length > INT32_MAX || !target.holds(length) ||
      (__builtin_reduce_or(span.distances) & (bytes - 1)) != 0) {
    return false;
  }
  span.shape = WarpSpan::Shape::scattered;
  span.offset = target.offset + target.start;
  span.length = length;
  if (target.lane_stride != 0) {
    span.distances += (in_lanes(lanes) ? lane_numbers : first) * target.lane_stride;
    span.length += (warp_size - 1) * target.lane_stride;
  }
  return true;
}

}  // namespace wf::sim
