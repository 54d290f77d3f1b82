// The bytes that one instruction's lanes access, found with vector code.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "simulator/engine/whole_warp.hpp"

namespace wf::sim {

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

/// Sets the span's region, lanes and bytes from the first lane, if that one's access is allowed.
[[gnu::always_inline]] inline bool begin_span(const Warp& warp, const Access& access, Bases base,
                                              LaneMask lanes, WarpSpan& span, Pointee& target) {
  const std::uint64_t address = access.address(base[first_lane(lanes)]);
  target = resolve(warp, address);
  span.region = target.region;
  span.offset = target.offset;
  span.lanes = lanes;
  span.bytes = access.bytes();
  if (target.region == nullptr) return false;
  span.kind = target.region->kind;
  return access.reaches(*target.region) && span.kind != MemoryKind::registered &&
         (address & (span.bytes - 1)) == 0;
}

/// Completes the span of lanes whose bases have the low halves `low`, and equal high halves.
[[gnu::always_inline]] inline bool scatter_span(Words low, std::uint32_t first_low, Pointee& target,
                                                WarpSpan& span) {
  if (span.lanes != all_lanes) low = in_lanes(span.lanes) ? low : first_low;
  const std::uint32_t lowest = __builtin_reduce_min(low);
  const std::uint64_t length = std::uint64_t{__builtin_reduce_max(low)} - lowest + span.bytes;
  span.distances = low - lowest;
  target.offset -= first_low - lowest;
  const Words misalignments = (low ^ first_low) & (span.bytes - 1);
  if (length > INT32_MAX || !target.holds(length) || __builtin_reduce_or(misalignments) != 0) {
    return false;
  }
  span.shape = WarpSpan::Shape::scattered;
  span.offset = target.offset + target.start;
  span.length = length;
  if (target.lane_stride != 0) {
    span.distances +=
        (in_lanes(span.lanes) ? lane_numbers : first_lane(span.lanes)) * target.lane_stride;
    span.length += (warp_size - 1) * target.lane_stride;
  }
  return true;
}

/// Whether all of `lanes` are inside the one allocation or array, aligned and allowed.
[[gnu::always_inline]] inline bool find_span(const Warp& warp, const Access& access, Bases base,
                                             LaneMask lanes, WarpSpan& span) {
  Pointee target;
  if (!begin_span(warp, access, base, lanes, span, target)) return false;
  const unsigned first = first_lane(lanes);
  const auto* bases = static_cast<const std::uint32_t*>(base.words);
  Words low = *reinterpret_cast<const Words*>(bases);
  std::uint32_t first_low = bases[first];
  if (base.is_wide) {
    constexpr auto each_lane = std::make_index_sequence<warp_size>{};
    if ((~where(halves_of<1>(bases, each_lane) == bases[2 * first + 1]) & lanes) != 0) return false;
    low = halves_of<0>(bases, each_lane);
    first_low = bases[2 * first];
  }
  if (target.lane_stride != 0) return scatter_span(low, first_low, target, span);

  const unsigned count = std::popcount(lanes);
  const unsigned shift = std::countr_zero(span.bytes);
  const Words expected = (lane_numbers << shift) + (first_low - (first << shift));
  if (lanes >> first == lanes_below(count) && (~where(low == expected) & lanes) == 0) {
    span.shape = WarpSpan::Shape::consecutive;
    span.length = count << shift;
    return target.holds(span.length) && first_low <= UINT32_MAX - span.length;
  }
  if ((~where(low == first_low) & lanes) == 0) {
    span.shape = WarpSpan::Shape::uniform;
    span.length = span.bytes;
    return target.holds(span.length);
  }
  return scatter_span(low, first_low, target, span);
}

}  // namespace wf::sim
