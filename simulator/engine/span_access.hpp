// Checks, records and moves the bytes of a `WarpSpan`. All of it is inlined into vector code.
#pragma once

#include <cstring>

#include "simulator/engine/whole_warp.hpp"

namespace wf::sim {

using Shape = WarpSpan::Shape;

/// Calls `visit` with `bytes` as a constant.
template <typename Visit>
[[gnu::always_inline]] inline auto with_size(unsigned bytes, Visit visit) {
  switch (bytes) {
    case 1: return visit(std::integral_constant<unsigned, 1>{});
    case 2: return visit(std::integral_constant<unsigned, 2>{});
    case 4: return visit(std::integral_constant<unsigned, 4>{});
    case 8: return visit(std::integral_constant<unsigned, 8>{});
    default: return visit(std::integral_constant<unsigned, Stage::widest>{});
  }
}

using Chunk [[gnu::vector_size(32), gnu::aligned(1)]] = std::int8_t;
inline constexpr Chunk chunk_indices{0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                     11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                     22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

/// Whether `length` masks are all full. It may read a chunk past them.
[[gnu::always_inline]] inline bool are_full(const std::uint8_t* masks, unsigned length) {
  Chunk all = ~Chunk{};
  for (; length > sizeof(Chunk); length -= sizeof(Chunk), masks += sizeof(Chunk)) {
    all &= *reinterpret_cast<const Chunk*>(masks);
  }
  all &= *reinterpret_cast<const Chunk*>(masks) |
         (chunk_indices > static_cast<std::int8_t>(length - 1));
  return __builtin_reduce_and(all) == -1;
}

/// Writes `length` bytes, taking a chunk at a time from `chunk_at`. It may rewrite bytes past them.
template <typename ChunkAt>
[[gnu::always_inline]] inline void write_chunks(void* to, unsigned length, ChunkAt chunk_at) {
  auto* chunks = static_cast<Chunk*>(to);
  const unsigned whole = length / sizeof(Chunk);
#pragma unroll 4
  for (unsigned i = 0; i < whole; ++i) {
    chunks[i] = chunk_at(i);
    asm("");  // Keeps the loop from becoming a call that a sanitizer intercepts.
  }
  if (const auto rest = static_cast<std::int8_t>(length % sizeof(Chunk)); rest != 0) {
    chunks[whole] = chunk_indices < rest ? chunk_at(whole) : chunks[whole];
  }
}

/// Copies each lane's bytes from `first` on to the stage. Returns whether the same bytes of
/// `masks`, which may be null, are all full.
[[gnu::always_inline]] inline bool gather(const WarpSpan& span, const std::byte* first,
                                          const std::uint8_t* masks, Stage& stage) {
  const auto* distances = reinterpret_cast<const std::uint32_t*>(&span.distances);
  return with_size(span.bytes, [&](auto bytes) __attribute__((always_inline)) {
    using Wide [[gnu::vector_size(16), gnu::aligned(1)]] = std::uint64_t;
    using Element = std::conditional_t<bytes == 16, Wide, unsigned _BitInt(8 * bytes)>;
    Element all = ~Element{};
    auto* elements = reinterpret_cast<Element*>(&stage);
    // Most partial warps lack their upper lanes.
    const unsigned end = (last_lane(span.lanes) | 7) + 1;
    for (unsigned lane = 0; lane < end; lane += 8) {
#pragma unroll
      for (unsigned i = lane; i < lane + 8; ++i) {
        elements[i] = *reinterpret_cast<const Element*>(first + distances[i]);
      }
      if (masks == nullptr) continue;
#pragma unroll
      for (unsigned i = lane; i < lane + 8; ++i) {
        all &= *reinterpret_cast<const Element*>(masks + distances[i]);
      }
    }
    if constexpr (bytes == 16) {
      return (all[0] & all[1]) == UINT64_MAX;
    } else {
      return all == ~Element{};
    }
  });
}

/// The same for a whole warp's words, `stride` bytes apart.
[[gnu::always_inline]] inline bool gather_strided(const std::byte* first, const std::uint8_t* masks,
                                                  std::size_t stride, Stage& stage) {
  using Eight [[gnu::vector_size(32)]] = std::uint32_t;
  const auto word = [&](const void* from, unsigned i) __attribute__((always_inline)) {
    return *reinterpret_cast<const std::uint32_t*>(static_cast<const std::byte*>(from) +
                                                   i * stride);
  };
#pragma nounroll
  for (unsigned quarter = 0; quarter < 4; ++quarter, first += 8 * stride) {
    reinterpret_cast<Eight*>(&stage)[quarter] =
        Eight{word(first, 0), word(first, 1), word(first, 2), word(first, 3),
              word(first, 4), word(first, 5), word(first, 6), word(first, 7)};
  }
  if (masks == nullptr) return true;
  std::uint32_t all = ~0U;
#pragma clang loop unroll(disable) vectorize(disable)
  for (unsigned quarter = 0; quarter < 4; ++quarter, masks += 8 * stride) {
    all &= word(masks, 0) & word(masks, 1) & word(masks, 2) & word(masks, 3) & word(masks, 4) &
           word(masks, 5) & word(masks, 6) & word(masks, 7);
  }
  return all == ~0U;
}

/// Whether the span's bytes are defined. If it is scattered, they are on the stage afterwards. Only
/// a span that `gather_strided` takes has a `stride`.
[[gnu::always_inline]] inline bool is_defined(const WarpSpan& span, Shape shape, Stage& stage,
                                              std::uint32_t stride = 0) {
  const Region& region = *span.region;
  const bool is_known = region.known_defined.covers(span.offset, span.length);
  // The slow path settles them.
  if (!is_known && !region.deferred_sectors.empty()) return false;
  const std::uint8_t* masks = is_known ? nullptr : region.defined + span.offset;
  if (stride != 0) return gather_strided(region.data + span.offset, masks, stride, stage);
  if (shape == Shape::scattered) return gather(span, region.data + span.offset, masks, stage);
  return is_known || are_full(masks, span.length);
}

[[gnu::noinline, gnu::cold]] inline bool fits_partition(const Warp& warp, const Op& op,
                                                        Region& region, std::uint64_t offset,
                                                        std::uint32_t length) {
  return Checks::fits_partition(region, {offset, offset + length}, pointers_behind(warp, op));
}

template <AccessKind kind>
[[gnu::always_inline]] inline bool record(Warp& warp, const Op& op, const Access& access,
                                          const WarpSpan& span, Shape shape) {
  if (is_global(span.kind)) {
    if (span.region->partition != nullptr) [[unlikely]] {
      if (!fits_partition(warp, op, *span.region, span.offset, span.length)) return false;
    }
    warp.grid->touch(*span.region);
    if (!is_load(kind)) span.region->prepare_to_store();
    if (shape == Shape::consecutive) {
      const std::uint64_t next =
          warp.executor->prefetcher.follow(*span.region, span.offset, span.length);
      if (kind == AccessKind::store) Prefetcher::fetch_shadows(*span.region, next, span.length);
    }
  }
  return warp.checks->access<kind>(warp.place(op), access, span, shape);
}

[[gnu::always_inline]] inline void scatter(const WarpSpan& span, const std::byte* values,
                                           std::byte* first, std::uint8_t* masks) {
  const auto* distances = reinterpret_cast<const std::uint32_t*>(&span.distances);
  with_size(span.bytes, [&](auto bytes) __attribute__((always_inline)) {
    for (const unsigned lane : EachLane{span.lanes}) {
      const std::uint32_t distance = distances[lane];
      std::memcpy(first + distance, values + lane * bytes, bytes);
      if (masks != nullptr) std::memset(masks + distance, 0xff, bytes);
    }
  });
}

/// Whether every lane stores what is there already.
[[gnu::always_inline]] inline bool changes_nothing(const WarpSpan& span, Shape shape,
                                                   const std::byte* values) {
  const std::byte* data = span.region->data + span.offset;
  if (shape == Shape::consecutive)
    return std::memcmp(data, values + first_lane(span.lanes) * span.bytes, span.length) == 0;
  for (const unsigned lane : EachLane{span.lanes}) {
    if (std::memcmp(data + span.distances[lane], values + lane * span.bytes, span.bytes) != 0)
      return false;
  }
  return true;
}

template <Shape shape, AccessKind kind = AccessKind::store>
[[gnu::always_inline]] inline bool deposit_span(Warp& warp, const Op& op, const Access& access,
                                                const WarpSpan& span, const std::byte* values) {
  // A check that gives up has recorded the lowest lane at some places, which must then store first.
  if (shape == Shape::scattered && warp.executor->choices.lane_flips() != 0) return false;
  // The race check remembers such a store, for loads that come after it.
  if (span.kind == MemoryKind::shared && warp.place(op)->line == 0) [[unlikely]] {
    if (changes_nothing(span, shape, values)) return false;
  }
  if (!record<kind>(warp, op, access, span, shape)) return false;
  Region& region = *span.region;
  const bool is_known = region.known_defined.covers(span.offset, span.length) ||
                        (shape == Shape::consecutive && is_global(span.kind) &&
                         region.defer_masks(span.offset, span.length));
  std::byte* data = region.data + span.offset;
  std::uint8_t* masks = is_known ? nullptr : region.masks_to_write(span.offset);
  if constexpr (shape == Shape::consecutive) {
    const auto* chunks =
        reinterpret_cast<const Chunk*>(values + first_lane(span.lanes) * span.bytes);
    write_chunks(data, span.length,
                 [&](unsigned i) __attribute__((always_inline)) { return chunks[i]; });
    if (!is_known) {
      write_chunks(masks, span.length,
                   [](unsigned) __attribute__((always_inline)) { return ~Chunk{}; });
    }
  } else {
    scatter(span, values, data, masks);
  }
  region.mark_stored(span.offset, span.length, std::popcount(span.lanes) * span.bytes);
  ++warp.grid->progress;
  return true;
}

}  // namespace wf::sim
