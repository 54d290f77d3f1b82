#include "simulator/engine/whole_warp.hpp"

#include <cstring>

#include "simulator/engine/chain.hpp"
#include "simulator/engine/twins.hpp"
#include "simulator/engine/warp_span.hpp"
#include "simulator/memory/digest.hpp"

namespace wf::sim {
namespace {

using Shape = WarpSpan::Shape;

constexpr unsigned widest = Stage::widest;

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
    using Element = unsigned _BitInt(8 * bytes);
    Element all = ~Element{0};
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
    return all == ~Element{0};
  });
}

/// Whether the span's bytes are defined. If it is scattered, they are on the stage afterwards.
[[gnu::always_inline]] inline bool is_defined(const WarpSpan& span, Shape shape, Stage& stage) {
  const Region& region = *span.region;
  const bool is_known = region.known_defined.covers(span.offset, span.length);
  // The slow path settles them.
  if (!is_known && !region.deferred_sectors.empty()) return false;
  const std::uint8_t* masks = is_known ? nullptr : region.defined + span.offset;
  if (shape == Shape::scattered) return gather(span, region.data + span.offset, masks, stage);
  return is_known || are_full(masks, span.length);
}

[[gnu::noinline]] bool has_undefined_source(const Warp& warp, const Op& op, LaneMask lanes) {
  for (unsigned i = 0; i < op.sources; ++i) {
    if ((warp.frame->undefined.lanes(op.source(i)) & lanes) != 0) return true;
  }
  return false;
}

[[gnu::always_inline]] inline bool is_routine(const Warp& warp, const Op& op, LaneMask lanes) {
  return !warp.checks->needs_lanes() &&
         (!warp.on_slow_path || !has_undefined_source(warp, op, lanes));
}

[[gnu::noinline, gnu::cold]] bool fits_partition(const Warp& warp, const Op& op, Region& region,
                                                 std::uint64_t offset, std::uint32_t length) {
  return Checks::fits_partition(region, {offset, offset + length}, pointers_behind(warp, op));
}

template <AccessKind kind>
[[gnu::always_inline]] inline bool record(Warp& warp, const Op& op, const Access& access,
                                          const WarpSpan& span, Shape shape) {
  if (span.region->is_global()) {
    if (span.region->partition != nullptr &&
        !fits_partition(warp, op, *span.region, span.offset, span.length))
      return false;
    warp.grid->touch(*span.region);
    if (!is_load(kind)) span.region->prepare_to_store();
    if (shape == Shape::consecutive)
      warp.executor->prefetcher.follow(span.region->data + span.offset, span.length);
  }
  return warp.checks->access<kind>(warp.place(op), access, span, shape);
}

[[gnu::noinline]] void define_results(Warp& warp, const Op& op, LaneMask lanes) {
  for (unsigned i = 0; i < op.dests; ++i) warp.frame->undefined.define(op.dest(i), lanes);
}

[[gnu::always_inline]] inline void repeat(const std::byte* value, unsigned size, Stage& stage) {
  with_size(size, [&](auto bytes) __attribute__((always_inline)) {
    using Word = std::conditional_t<
        bytes == 1, std::uint8_t,
        std::conditional_t<bytes == 2, std::uint16_t,
                           std::conditional_t<bytes == 4, std::uint32_t, std::uint64_t>>>;
    using Lanes [[gnu::vector_size(sizeof(Chunk))]] = Word;
    const auto* words = reinterpret_cast<const Word*>(value);
    Lanes repeated = Lanes{} + words[0];
    if constexpr (bytes == widest) repeated[1] = repeated[3] = words[1];
#pragma unroll
    for (unsigned i = 0; i < bytes; ++i) reinterpret_cast<Lanes*>(&stage)[i] = repeated;
  });
}

template <Shape shape, AccessKind kind = AccessKind::load>
[[gnu::always_inline]] inline const void* fetch_span(Warp& warp, const Op& op, const Access& access,
                                                     const WarpSpan& span, Stage& stage) {
  if (!is_defined(span, shape, stage) || !record<kind>(warp, op, access, span, shape)) {
    return nullptr;
  }
  if (warp.on_slow_path) define_results(warp, op, span.lanes);
  const std::byte* first = span.region->data + span.offset;
  if (shape == Shape::consecutive) return first - first_lane(span.lanes) * span.bytes;
  if (shape == Shape::uniform) repeat(first, span.bytes, stage);
  return &stage;
}

template <AccessKind kind>
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] const void* fetch_any(Warp& warp, const Op& op,
                                                             const Access& access, Bases bases,
                                                             LaneMask lanes, Stage& stage) {
  WarpSpan span;
  if (!find_span(warp, access, bases, lanes, span)) return nullptr;
  switch (span.shape) {
    case Shape::consecutive:
      return fetch_span<Shape::consecutive, kind>(warp, op, access, span, stage);
    case Shape::uniform: return fetch_span<Shape::uniform, kind>(warp, op, access, span, stage);
    default: return fetch_span<Shape::scattered, kind>(warp, op, access, span, stage);
  }
}

Region& region_of(const Warp& warp, const Op& op, LaneMask lanes) {
  const std::uint64_t base = warp.bits(op.source(0), first_lane(lanes));
  return *resolve(warp, op.state<Access>().address(base)).region;
}

/// Those of a volatile, relaxed or atomic access that the race check must hear of one by one, once
/// it has taken the whole.
LaneMask telling_lanes(const Warp& warp, const Access& access, const Region& region,
                       LaneMask lanes) {
  if (!region.can_race()) return 0;
  if (warp.checks->passes_order(access)) return lanes;
  // Where no order is passed on, one lane does all that any would.
  return region.is_global() ? lanes & -lanes : 0;
}

/// Calls `visit` with each such lane's part of the access.
template <typename Visit>
[[gnu::noinline]] void each_strong_lane(Warp& warp, const Op& op, Region& region, LaneMask lanes,
                                        Visit visit) {
  const auto& access = op.state<Access>();
  const OpContext context(warp, op);
  for (const unsigned lane : EachLane{telling_lanes(warp, access, region, lanes)}) {
    const std::uint64_t offset = access.address(warp.bits(op.source(0), lane)) - region.address;
    visit(LaneAccess{context, access, region, offset, access.bytes(), lane});
  }
}

/// `values` has lane 0's bytes, with the others' after them.
[[gnu::noinline]] void finish_strong_load(Warp& warp, const Op& op, LaneMask lanes,
                                          const std::byte* values) {
  Region& region = region_of(warp, op, lanes);
  if (!region.can_race()) return;
  each_strong_lane(warp, op, region, lanes,
                   [&](const LaneAccess& event) { warp.checks->strong_read(event, true); });
  std::uint64_t seen = 0;
  const auto& access = op.state<Access>();
  with_size(access.bytes(), [&](auto bytes) {
    for (const unsigned lane : EachLane{lanes}) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, values + lane * bytes, std::min<unsigned>(bytes, sizeof bits));
      seen += mix(access.address(warp.bits(op.source(0), lane)), bits);
    }
  });
  warp.executor->hang_check.count_poll(warp, seen, region.is_global());
}

[[gnu::always_inline]] inline bool may_be_whole(const Warp& warp, const Access& access) {
  return !warp.executor->choices.vary_atomics() && warp.checks->takes_whole_warp(access);
}

WARPFUZZ_VECTOR_CODE [[gnu::noinline]] const void* fetch_strong(Warp& warp, const Op& op,
                                                                LaneMask lanes, Stage& stage) {
  const auto& access = op.state<Access>();
  if (!may_be_whole(warp, access)) return nullptr;
  const void* first = fetch_any<AccessKind::strong_load>(
      warp, op, access, Bases::in(warp, op.source(0)), lanes, stage);
  if (first == nullptr) return nullptr;
  leave_vector_code();
  finish_strong_load(warp, op, lanes, static_cast<const std::byte*>(first));
  return first;
}

/// Where lane 0's bytes are, with the others' after them. Null if the load needs the slow path.
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] const void* fetch(Warp& warp, const Op& op, LaneMask lanes,
                                                         Stage& stage) {
  if (lanes == 0 || !is_routine(warp, op, lanes)) return nullptr;
  const auto& access = op.state<Access>();
  if (access.kind != AccessKind::load) [[unlikely]] {
    return fetch_strong(warp, op, lanes, stage);
  }
  const Bases bases = Bases::in(warp, op.source(0));
  WarpSpan span;
  if (find_leading_span<Shape::consecutive>(warp, access, bases, lanes, span)) {
    return fetch_span<Shape::consecutive>(warp, op, access, span, stage);
  }
  if (find_leading_span<Shape::uniform>(warp, access, bases, lanes, span)) {
    return fetch_span<Shape::uniform>(warp, op, access, span, stage);
  }
  return fetch_any<AccessKind::load>(warp, op, access, bases, lanes, stage);
}

/// Like `fetch`, and quicker for a whole warp's consecutive `bytes`.
template <unsigned bytes>
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] const void* fetch_row(Warp& warp, const Op& op,
                                                             LaneMask lanes, Stage& stage) {
  const auto& access = op.state<Access>();
  WarpSpan span;
  if (lanes != all_lanes || access.kind != AccessKind::load || !is_routine(warp, op, lanes) ||
      !find_row<bytes>(warp, access, Bases::in(warp, op.source(0)), span)) {
    return fetch(warp, op, lanes, stage);
  }
  return fetch_span<Shape::consecutive>(warp, op, access, span, stage);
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
  // A check that gives up has recorded the lower lanes, which must then be the first to store.
  if (shape == Shape::scattered && warp.executor->choices.lane_flips() != 0) return false;
  // The race check remembers such a store, for loads that come after it.
  if (span.region->kind == MemoryKind::shared && warp.place(op)->line == 0 &&
      changes_nothing(span, shape, values)) {
    return false;
  }
  if (!record<kind>(warp, op, access, span, shape)) return false;
  Region& region = *span.region;
  const bool is_known =
      region.known_defined.covers(span.offset, span.length) ||
      (shape == Shape::consecutive && region.defer_masks(span.offset, span.length));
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

template <AccessKind kind>
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] bool deposit_any(Warp& warp, const Op& op,
                                                        const Access& access, Bases bases,
                                                        LaneMask lanes, const std::byte* values,
                                                        std::uint8_t twins = 0) {
  WarpSpan span;
  span.twins = twins;
  // Stores to one place are a race unless their values agree, which takes a closer look.
  if (!find_span(warp, access, bases, lanes, span) || span.shape == Shape::uniform) return false;
  return span.shape == Shape::consecutive
             ? deposit_span<Shape::consecutive, kind>(warp, op, access, span, values)
             : deposit_span<Shape::scattered, kind>(warp, op, access, span, values);
}

WARPFUZZ_VECTOR_CODE [[gnu::noinline]] bool deposit_strong(Warp& warp, const Op& op, LaneMask lanes,
                                                           const std::byte* values) {
  const auto& access = op.state<Access>();
  if (!may_be_whole(warp, access) ||
      !deposit_any<AccessKind::strong_store>(warp, op, access, Bases::in(warp, op.source(0)), lanes,
                                             values)) {
    return false;
  }
  leave_vector_code();
  each_strong_lane(warp, op, region_of(warp, op, lanes), lanes,
                   [&](const LaneAccess& event) { warp.checks->strong_write(event); });
  return true;
}

/// `values` has lane 0's bytes, with the others' after them and a chunk of slack.
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] bool deposit(Warp& warp, const Op& op, LaneMask lanes,
                                                    const std::byte* values) {
  if (lanes == 0 || !is_routine(warp, op, lanes)) return false;
  const auto& access = op.state<Access>();
  if (access.kind != AccessKind::store) [[unlikely]] {
    return deposit_strong(warp, op, lanes, values);
  }
  const Bases bases = Bases::in(warp, op.slots[0]);
  WarpSpan span;
  if (find_leading_span<Shape::consecutive>(warp, access, bases, lanes, span)) {
    return deposit_span<Shape::consecutive>(warp, op, access, span, values);
  }
  const std::uint8_t twins = access.may_have_twins ? twins_of_fast(warp, op, lanes) : 0;
  return deposit_any<AccessKind::store>(warp, op, access, bases, first_twins(lanes, twins),
                                        values + twins * access.bytes(), twins);
}

/// As `fetch_row` is to `fetch`.
template <unsigned bytes>
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] bool deposit_row(Warp& warp, const Op& op, LaneMask lanes,
                                                        const std::byte* values) {
  const auto& access = op.state<Access>();
  WarpSpan span;
  if (lanes != all_lanes || access.kind != AccessKind::store || !is_routine(warp, op, lanes) ||
      !find_row<bytes>(warp, access, Bases::in(warp, op.slots[0]), span)) {
    return deposit(warp, op, lanes, values);
  }
  return deposit_span<Shape::consecutive>(warp, op, access, span, values);
}

template <typename Element, unsigned count>
WARPFUZZ_VECTOR_CODE [[gnu::always_inline]] inline void load(Registers& registers, const Op& op,
                                                             LaneMask lanes) {
  lanes &= op.state<Access>().only;
  Stage stage;
  const auto* elements = static_cast<const Element*>(
      fetch_row<count * sizeof(Element)>(warp_of(registers), op, lanes, stage));
  if (elements == nullptr) {
    leave_vector_code();
    return load_each_lane(registers, op, lanes);
  }
  LaneWord<Element> words[count][warp_size];
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned i = 0; i < count; ++i) words[i][lane] = to_word(elements[lane * count + i]);
  }
#pragma nounroll
  for (unsigned i = 0; i < count; ++i) {
    write_lanes(registers.words<Element>(op.slots[i]), words[i], lanes,
                registers.gone | op.spare_lanes);
  }
}

template <typename Element, unsigned count>
WARPFUZZ_VECTOR_CODE [[gnu::always_inline]] inline void store(Registers& registers, const Op& op,
                                                              LaneMask lanes) {
  lanes &= op.state<Access>().only;
  const LaneWord<Element>* words[count];
  for (unsigned i = 0; i < count; ++i) words[i] = registers.words<Element>(op.slots[1 + i]);
  alignas(32) Element elements[warp_size * count + sizeof(Chunk)];
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned i = 0; i < count; ++i) elements[lane * count + i] = words[i][lane];
  }
  if (!deposit_row<count * sizeof(Element)>(warp_of(registers), op, lanes,
                                            reinterpret_cast<std::byte*>(elements))) {
    leave_vector_code();
    store_each_lane(registers, op, lanes);
  }
}

template <typename Element>
Handler load_of(unsigned count) {
  if constexpr (sizeof(Element) < 8) {
    if (count == 4) return chained<load<Element, 4>>;
  }
  return count == 2 ? chained<load<Element, 2>> : chained<load<Element, 1>>;
}

template <typename Element>
Handler store_of(unsigned count) {
  if constexpr (sizeof(Element) < 8) {
    if (count == 4) return chained<store<Element, 4>>;
  }
  return count == 2 ? chained<store<Element, 2>> : chained<store<Element, 1>>;
}

bool fits_stage(const Access& access) { return access.elements <= 4 && access.bytes() <= widest; }

[[gnu::always_inline]] inline bool check_update(Warp& warp, const Op& op, LaneMask lanes,
                                                UpdateTargets& targets) {
  WarpSpan span;
  Stage stage;
  const auto& access = op.state<Access>();
  const Bases bases = Bases::in(warp, op.source(0));
  if (!is_routine(warp, op, lanes) ||
      !(find_leading_span<Shape::consecutive>(warp, access, bases, lanes, span) ||
        find_span(warp, access, bases, lanes, span)) ||
      !(span.region->known_defined.covers(span.offset, span.length) ||
        is_defined(span, span.shape, stage)) ||
      !record<AccessKind::atomic>(warp, op, access, span, span.shape)) {
    return false;
  }
  if (warp.on_slow_path) define_results(warp, op, lanes);
  if (span.shape == Shape::uniform) span.distances = Words{};
  if (span.shape == Shape::consecutive) {
    span.distances = (lane_numbers - first_lane(lanes)) * span.bytes;
  }
  span.region->mark_stored(span.offset, span.length, std::popcount(lanes) * span.bytes);
  targets.is_consecutive = span.shape == Shape::consecutive && lanes == all_lanes;
  targets.region = span.region;
  targets.first = span.region->data + span.offset;
  *reinterpret_cast<Words*>(targets.distances.data()) = span.distances;
  return true;
}

WARPFUZZ_VECTOR_CODE bool prepare_update(Warp& warp, const Op& op, LaneMask lanes,
                                         UpdateTargets& targets) {
  const bool is_prepared = check_update(warp, op, lanes, targets);
  leave_vector_code();
  return is_prepared;
}

WARPFUZZ_VECTOR_CODE [[gnu::noinline]] void leave_vector_unit() { leave_vector_code(); }

}  // namespace

Handler whole_warp_load(const Access& access) {
  if (!fits_stage(access)) return load_each_lane;
  const unsigned count = access.elements;
  switch (access.element_bytes) {
    case 1: return access.is_signed ? load_of<std::int8_t>(count) : load_of<std::uint8_t>(count);
    case 2: return access.is_signed ? load_of<std::int16_t>(count) : load_of<std::uint16_t>(count);
    case 4: return load_of<std::uint32_t>(count);
    default: return load_of<std::uint64_t>(count);
  }
}

Handler whole_warp_store(const Access& access) {
  if (!fits_stage(access)) return store_each_lane;
  switch (access.element_bytes) {
    case 1: return store_of<std::uint8_t>(access.elements);
    case 2: return store_of<std::uint16_t>(access.elements);
    case 4: return store_of<std::uint32_t>(access.elements);
    default: return store_of<std::uint64_t>(access.elements);
  }
}

bool load_whole_warp(Warp& warp, const Op& op, const Access& access, Bases bases, LaneMask lanes,
                     Stage& to) {
  if (lanes == 0 || !warp.grid->uses_vector_code() || !is_routine(warp, op, lanes)) return false;
  const void* first = fetch_any<AccessKind::load>(warp, op, access, bases, lanes, to);
  if (first != nullptr && first != &to) {
    const unsigned start = first_lane(lanes) * access.bytes();
    std::memcpy(&to.bytes[start], static_cast<const std::byte*>(first) + start,
                std::popcount(lanes) * access.bytes());
  }
  leave_vector_unit();
  return first != nullptr;
}

bool store_whole_warp(Warp& warp, const Op& op, const Access& access, Bases bases, LaneMask lanes,
                      const Stage& from) {
  if (lanes == 0 || !warp.grid->uses_vector_code() || warp.checks->needs_lanes()) return false;
  const bool is_done =
      deposit_any<AccessKind::store>(warp, op, access, bases, lanes, from.bytes.data());
  leave_vector_unit();
  return is_done;
}

bool prepare_whole_warp_update(Warp& warp, const Op& op, LaneMask lanes, UpdateTargets& targets) {
  return warp.grid->uses_vector_code() && may_be_whole(warp, op.state<Access>()) &&
         prepare_update(warp, op, lanes, targets);
}

void finish_whole_warp_update(Warp& warp, const Op& op, LaneMask lanes,
                              const UpdateTargets& targets) {
  const auto& access = op.state<Access>();
  Region& region = *targets.region;
  const OpContext context(warp, op);
  for (const unsigned lane : EachLane{telling_lanes(warp, access, region, lanes)}) {
    const std::uint64_t offset = targets.first + targets.distances[lane] - region.data;
    const LaneAccess event{context, access, region, offset, access.bytes(), lane};
    warp.checks->strong_read(event, op.dests != 0);
    warp.checks->strong_write(event);
  }
}

}  // namespace wf::sim
