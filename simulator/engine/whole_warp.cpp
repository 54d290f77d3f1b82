#include "simulator/engine/whole_warp.hpp"

#include <cstring>

#include "simulator/engine/elements.hpp"
#include "simulator/engine/shortcuts.hpp"
#include "simulator/engine/span_access.hpp"
#include "simulator/engine/twins.hpp"
#include "simulator/engine/warp_span.hpp"
#include "simulator/memory/digest.hpp"

namespace wf::sim {
namespace {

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
    if constexpr (bytes == Stage::widest) repeated[1] = repeated[3] = words[1];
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

/// Those of a volatile or relaxed access that the race check must hear of one by one, once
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
  return fetch_any<AccessKind::load>(warp, op, access, Bases::in(warp, op.source(0)), lanes, stage);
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
  const std::uint8_t twins = access.may_have_twins ? twins_of_fast(warp, op, lanes) : 0;
  return deposit_any<AccessKind::store>(warp, op, access, bases, first_twins(lanes, twins),
                                        values + twins * access.bytes(), twins);
}

template <typename Element, unsigned count>
WARPFUZZ_VECTOR_CODE [[gnu::always_inline]] inline void load(Registers& registers, const Op& op,
                                                             LaneMask lanes) {
  lanes &= op.state<Access>().only;
  Stage stage;
  if (const void* elements = fetch(warp_of(registers), op, lanes, stage))
    return spread_elements<Element, count>(registers, op, lanes, elements);
  leave_vector_code();
  load_each_lane(registers, op, lanes);
}

template <typename Element, unsigned count>
WARPFUZZ_VECTOR_CODE [[gnu::always_inline]] inline void store(Registers& registers, const Op& op,
                                                              LaneMask lanes) {
  lanes &= op.state<Access>().only;
  Stage stage;
  if (deposit(warp_of(registers), op, lanes, join_elements<Element, count>(registers, op, stage)))
    return;
  leave_vector_code();
  store_each_lane(registers, op, lanes);
}

[[gnu::always_inline]] inline bool check_update(Warp& warp, const Op& op, LaneMask lanes,
                                                UpdateTargets& targets) {
  WarpSpan span;
  Stage stage;
  const auto& access = op.state<Access>();
  const Bases bases = Bases::in(warp, op.source(0));
  if (!is_routine(warp, op, lanes) || !find_span(warp, access, bases, lanes, span) ||
      !(span.region->known_defined.covers(span.offset, span.length) ||
        is_defined(span, span.shape, stage)) ||
      !record<AccessKind::atomic>(warp, op, access, span, span.shape)) {
    return false;
  }
  if (warp.on_slow_path) define_results(warp, op, lanes);
  targets.set(span);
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
  return with_elements(access, []<typename Element, unsigned count>() -> Handler {
    return vector_handler<load<Element, count>>;
  });
}

Handler whole_warp_store(const Access& access) {
  if (!fits_stage(access)) return store_each_lane;
  return with_elements(access, []<typename Element, unsigned count>() -> Handler {
    return vector_handler<store<std::make_unsigned_t<Element>, count>>;
  });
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
         (prepare_row_update(warp, op, lanes, targets) || prepare_update(warp, op, lanes, targets));
}

void finish_whole_warp_update(Warp& warp, const Op& op, LaneMask lanes,
                              const UpdateTargets& targets) {
  const auto& access = op.state<Access>();
  Region& region = *targets.region;
  if (!warp.checks->passes_order(access)) {
    if (region.is_global()) warp.checks->global_update(op.dests != 0);
    return;
  }
  const OpContext context(warp, op);
  for (const unsigned lane : EachLane{lanes}) {
    const std::uint64_t offset = targets.of(lane) - region.data;
    const LaneAccess event{context, access, region, offset, access.bytes(), lane};
    warp.checks->strong_read(event, op.dests != 0);
    warp.checks->strong_write(event);
  }
}

}  // namespace wf::sim
