#include "simulator/memory/whole_warp.hpp"

#include <cstring>

#include "simulator/checks/race_whole_warp.hpp"
#include "simulator/memory/warp_span.hpp"

namespace wf::sim {
namespace {

using Shape = WarpSpan::Shape;

constexpr unsigned widest = 16;

/// Each lane's bytes, side by side.
struct alignas(32) Stage {
  std::array<std::byte, warp_size * widest> bytes;
};

/// Calls `visit` with `bytes` as a constant.
template <typename Visit>
[[gnu::always_inline]] inline auto with_size(unsigned bytes, Visit visit) {
  switch (bytes) {
    case 1: return visit(std::integral_constant<unsigned, 1>{});
    case 2: return visit(std::integral_constant<unsigned, 2>{});
    case 4: return visit(std::integral_constant<unsigned, 4>{});
    case 8: return visit(std::integral_constant<unsigned, 8>{});
    default: return visit(std::integral_constant<unsigned, widest>{});
  }
}

using Chunk [[gnu::vector_size(32), gnu::aligned(1)]] = std::int8_t;
constexpr Chunk chunk_indices{0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                              16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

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
  for (unsigned i = 0; i < whole; ++i) {
    chunks[i] = chunk_at(i);
    asm("");  // Keeps the loop from becoming a call that a sanitizer intercepts.
  }
  if (const auto rest = static_cast<std::int8_t>(length % sizeof(Chunk)); rest != 0) {
    chunks[whole] = chunk_indices < rest ? chunk_at(whole) : chunks[whole];
  }
}

[[gnu::always_inline]] inline void gather(const WarpSpan& span, const void* memory, Stage& stage) {
  const auto* first = static_cast<const std::byte*>(memory) + span.offset;
  with_size(span.bytes, [&](auto bytes) __attribute__((always_inline)) {
#pragma unroll 8
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      std::memcpy(&stage.bytes[lane * bytes], first + span.distances[lane], bytes);
    }
  });
}

[[gnu::always_inline]] inline bool is_defined(const WarpSpan& span, Stage& stage) {
  const Region& region = *span.region;
  if (region.known_defined.covers(span.offset, span.length)) return true;
  if (span.shape != Shape::scattered) return are_full(region.defined + span.offset, span.length);
  gather(span, region.defined, stage);
  return are_full(reinterpret_cast<std::uint8_t*>(stage.bytes.data()), warp_size * span.bytes);
}

[[gnu::noinline]] void add_to_footprint(Grid& grid, const WarpSpan& span, Touched::How how) {
  if (span.shape != Shape::scattered) {
    grid.footprint.add(*span.region, how, span.offset, span.length);
    return;
  }
  for (const unsigned lane : EachLane{span.lanes}) {
    grid.footprint.add(*span.region, how, span.offset + span.distances[lane], span.bytes);
  }
}

[[gnu::noinline]] bool has_undefined_source(const Warp& warp, const Op& op, LaneMask lanes) {
  for (unsigned i = 0; i < op.sources; ++i) {
    if ((warp.frame->undefined.lanes(op.source(i)) & lanes) != 0) return true;
  }
  return false;
}

[[gnu::always_inline]] inline bool find_plain_span(Warp& warp, const Op& op, LaneMask lanes,
                                                   WarpSpan& span) {
  return !warp.grid->observes_accesses() &&
         (warp.careful == 0 || !has_undefined_source(warp, op, lanes)) &&
         find_span(warp, op.state<Access>(), op.source(0), lanes, span);
}

template <AccessKind kind>
[[gnu::always_inline]] inline bool record(Warp& warp, const Op& op, const WarpSpan& span,
                                          Touched::How how) {
  Grid& grid = *warp.grid;
  Region& region = *span.region;
  if (region.is_global()) {
    grid.touch(region);
    if (grid.footprint.is_wanted()) add_to_footprint(grid, span, how);
  }
  if (!region.can_race() || !grid.findings.checks()) return true;
  const Record event = grid.races.begin(warp, op, op.state<Access>().kind, Scope::device);
  return WholeWarpRaceCheck<kind>(grid.races, span, event).run();
}

[[gnu::noinline]] void define_results(Warp& warp, const Op& op, LaneMask lanes) {
  for (unsigned i = 0; i < op.dests; ++i) warp.frame->undefined.define(op.dest(i), lanes);
}

/// Where lane 0's bytes are, with the others' after them. Null if the load needs more care.
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] const void* fetch(Warp& warp, const Op& op, LaneMask lanes,
                                                         Stage& stage) {
  WarpSpan span;
  if (!find_plain_span(warp, op, lanes, span) || !is_defined(span, stage) ||
      !record<AccessKind::load>(warp, op, span, Touched::How::read)) {
    return nullptr;
  }
  if (warp.careful != 0) define_results(warp, op, lanes);
  const std::byte* first = span.region->data + span.offset;
  if (span.shape == Shape::consecutive) return first - first_lane(lanes) * span.bytes;
  if (span.shape == Shape::scattered) {
    gather(span, span.region->data, stage);
    return &stage;
  }
  with_size(span.bytes, [&](auto bytes) __attribute__((always_inline)) {
    std::array<std::byte, bytes> value;
    std::memcpy(value.data(), first, bytes);
    Chunk repeated;
#pragma unroll
    for (unsigned i = 0; i < sizeof(Chunk); i += bytes) {
      std::memcpy(reinterpret_cast<std::byte*>(&repeated) + i, value.data(), bytes);
    }
#pragma unroll
    for (unsigned i = 0; i < bytes; ++i) reinterpret_cast<Chunk*>(&stage)[i] = repeated;
  });
  return &stage;
}

/// `values` has lane 0's bytes, with the others' after them and a chunk of slack.
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] bool deposit(Warp& warp, const Op& op, LaneMask lanes,
                                                    const std::byte* values) {
  WarpSpan span;
  if (!find_plain_span(warp, op, lanes, span) ||
      !record<AccessKind::store>(warp, op, span, Touched::How::written)) {
    return false;
  }
  Region& region = *span.region;
  const bool sets_masks = !region.known_defined.covers(span.offset, span.length);
  std::byte* data = region.data + span.offset;
  std::uint8_t* masks = sets_masks ? region.defined + span.offset : nullptr;
  if (span.shape == Shape::consecutive) {
    const auto* chunks = reinterpret_cast<const Chunk*>(values + first_lane(lanes) * span.bytes);
    write_chunks(data, span.length,
                 [&](unsigned i) __attribute__((always_inline)) { return chunks[i]; });
    if (sets_masks) {
      write_chunks(masks, span.length,
                   [](unsigned) __attribute__((always_inline)) { return ~Chunk{}; });
    }
  } else {
    if (span.shape == Shape::uniform) span.distances = Words{};
    with_size(span.bytes, [&](auto bytes) __attribute__((always_inline)) {
      for (const unsigned lane : EachLane{lanes}) {
        std::memcpy(data + span.distances[lane], values + lane * bytes, bytes);
        if (sets_masks) std::memset(masks + span.distances[lane], 0xff, bytes);
      }
    });
  }
  region.mark_stored(span.offset, span.length, std::popcount(lanes) * span.bytes);
  ++warp.grid->progress;
  return true;
}

template <typename Element, unsigned count>
WARPFUZZ_VECTOR_CODE void load(Registers& registers, const Op& op, LaneMask lanes) {
  Stage stage;
  const auto* elements = static_cast<const Element*>(fetch(warp_of(registers), op, lanes, stage));
  if (elements == nullptr) return load_each_lane(registers, op, lanes);
  LaneWord<Element> words[count][warp_size];
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned i = 0; i < count; ++i) words[i][lane] = to_word(elements[lane * count + i]);
  }
#pragma nounroll
  for (unsigned i = 0; i < count; ++i) {
    write_lanes(registers.words<Element>(op.slots[i]), words[i], lanes, registers.gone);
  }
}

template <typename Element, unsigned count>
WARPFUZZ_VECTOR_CODE void store(Registers& registers, const Op& op, LaneMask lanes) {
  const LaneWord<Element>* words[count];
  for (unsigned i = 0; i < count; ++i) words[i] = registers.words<Element>(op.slots[1 + i]);
  alignas(32) Element elements[warp_size * count + sizeof(Chunk)];
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned i = 0; i < count; ++i) elements[lane * count + i] = words[i][lane];
  }
  if (!deposit(warp_of(registers), op, lanes, reinterpret_cast<std::byte*>(elements))) {
    store_each_lane(registers, op, lanes);
  }
}

template <typename Element>
Handler load_of(unsigned count) {
  if constexpr (sizeof(Element) < 8) {
    if (count == 4) return load<Element, 4>;
  }
  return count == 2 ? load<Element, 2> : load<Element, 1>;
}

template <typename Element>
Handler store_of(unsigned count) {
  if constexpr (sizeof(Element) < 8) {
    if (count == 4) return store<Element, 4>;
  }
  return count == 2 ? store<Element, 2> : store<Element, 1>;
}

bool is_plain(const Access& access) {
  return !is_strong(access.kind) && access.only == all_lanes && access.elements <= 4 &&
         access.bytes() <= widest;
}

WARPFUZZ_VECTOR_CODE bool prepare_update(Warp& warp, const Op& op, LaneMask lanes,
                                         UpdateTargets& targets) {
  WarpSpan span;
  Stage stage;
  if (!find_plain_span(warp, op, lanes, span) || !is_defined(span, stage) ||
      !record<AccessKind::atomic>(warp, op, span, Touched::How::atomic)) {
    return false;
  }
  if (warp.careful != 0) define_results(warp, op, lanes);
  if (span.shape == Shape::uniform) span.distances = Words{};
  if (span.shape == Shape::consecutive) {
    span.distances = (lane_numbers - first_lane(lanes)) * span.bytes;
  }
  span.region->mark_stored(span.offset, span.length, std::popcount(lanes) * span.bytes);
  targets = {span.region, span.region->data + span.offset,
             __builtin_bit_cast(decltype(targets.distances), span.distances)};
  return true;
}

}  // namespace

Handler whole_warp_load(const Access& access) {
  if (!is_plain(access)) return load_each_lane;
  const unsigned count = access.elements;
  switch (access.element_bytes) {
    case 1: return access.is_signed ? load_of<std::int8_t>(count) : load_of<std::uint8_t>(count);
    case 2: return access.is_signed ? load_of<std::int16_t>(count) : load_of<std::uint16_t>(count);
    case 4: return load_of<std::uint32_t>(count);
    default: return load_of<std::uint64_t>(count);
  }
}

Handler whole_warp_store(const Access& access) {
  if (!is_plain(access)) return store_each_lane;
  switch (access.element_bytes) {
    case 1: return store_of<std::uint8_t>(access.elements);
    case 2: return store_of<std::uint16_t>(access.elements);
    case 4: return store_of<std::uint32_t>(access.elements);
    default: return store_of<std::uint64_t>(access.elements);
  }
}

bool prepare_whole_warp_update(Warp& warp, const Op& op, LaneMask lanes, UpdateTargets& targets) {
  const auto& access = op.state<Access>();
  const Races& races = warp.grid->races;
  // Once there has been a fence, each lane's atomic may pass an order on.
  const bool only_combines = !access.releases && !races.order.has_knowledge() &&
                             access.scope == Scope::device && !races.has_narrow_atomics;
  return only_combines && warp.grid->uses_vector_code() && prepare_update(warp, op, lanes, targets);
}

}  // namespace wf::sim
