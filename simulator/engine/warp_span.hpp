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

/// Whether each of the first `count` lanes' bases is `bytes` more than that of the lane before.
template <typename Word>
[[gnu::always_inline]] inline bool is_ramp(const void* bases, Word bytes, unsigned count) {
  using Signed = std::make_signed_t<Word>;
  using Lanes [[gnu::vector_size(32), gnu::aligned(32)]] = Word;
  using SignedLanes [[gnu::vector_size(32)]] = Signed;
  constexpr unsigned width = sizeof(Lanes) / sizeof(Word);
  const auto* lanes = static_cast<const Lanes*>(bases);
  Lanes steps;
  for (unsigned i = 0; i < width; ++i) steps[i] = i;
  const Word first = *static_cast<const Word*>(bases);
  if (count > 1 && static_cast<const Word*>(bases)[1] != first + bytes) return false;
  Lanes expected = (bytes == 0 ? Lanes{} : steps << std::countr_zero(bytes)) + first;
  Lanes differences{};
  if (count == warp_size) [[likely]] {
#pragma unroll
    for (unsigned i = 0; i < warp_size / width; ++i, expected += width * bytes) {
      differences |= lanes[i] ^ expected;
    }
  } else {
    for (Signed rest = count; rest > 0; rest -= width, ++lanes, expected += width * bytes) {
      differences |= (*lanes ^ expected) & Lanes(SignedLanes(steps) < rest);
    }
  }
  return __builtin_reduce_or(differences) == 0;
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
  return target.region != nullptr && access.reaches(*target.region) &&
         target.region->kind != MemoryKind::registered && (address & (span.bytes - 1)) == 0;
}

/// Like `find_span`, for a `shape` that is consecutive or uniform, in lanes from lane 0 on.
template <WarpSpan::Shape shape>
[[gnu::always_inline]] inline bool find_leading_span(const Warp& warp, const Access& access,
                                                     Bases base, LaneMask lanes, WarpSpan& span) {
  if ((lanes & (lanes + 1)) != 0) return false;
  const unsigned count = std::popcount(lanes);
  const unsigned step = shape == WarpSpan::Shape::uniform ? 0 : access.bytes();
  const bool has_shape = base.is_wide ? is_ramp<std::uint64_t>(base.words, step, count)
                                      : is_ramp<std::uint32_t>(base.words, step, count);
  Pointee target;
  span.shape = shape;
  span.length = (count - 1) * step + access.bytes();
  // The bit is set already. Saying so spares the search for the first lane.
  return has_shape && begin_span(warp, access, base, lanes | 1, span, target) &&
         target.lane_stride == 0 && target.holds(span.length);
}

/// The same for a whole warp's consecutive `bytes`. As constants, they spare most loops.
template <unsigned bytes>
[[gnu::always_inline]] inline bool find_row(const Warp& warp, const Access& access, Bases base,
                                            WarpSpan& span) {
  Pointee target;
  if (!(base.is_wide ? is_ramp<std::uint64_t>(base.words, bytes, warp_size)
                     : is_ramp<std::uint32_t>(base.words, bytes, warp_size)) ||
      !begin_span(warp, access, base, all_lanes, span, target)) {
    return false;
  }
  span.shape = WarpSpan::Shape::consecutive;
  span.bytes = bytes;
  span.length = warp_size * bytes;
  return target.lane_stride == 0 && target.holds(span.length);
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
