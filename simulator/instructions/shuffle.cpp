// shfl.sync
#include "simulator/engine/sync_faults.hpp"
#include "simulator/instructions/decode/builder.hpp"
#include "simulator/instructions/warp_collective.hpp"

namespace wf::sim {
namespace {

using ptx::Type;
using std::uint32_t;

enum class Mode : std::uint8_t { up, down, butterfly, index };

struct Source {
  unsigned lane;
  bool is_in_range;
};

[[gnu::always_inline]] inline Source source_of(Mode mode, int lane, uint32_t b, uint32_t c) {
  const int offset = static_cast<int>(b % warp_size);
  const int segment = static_cast<int>(c >> 8 & 31);
  const int bound = (lane & segment) | (static_cast<int>(c & 31) & ~segment);
  int source = (lane & segment) | (offset & ~segment);
  if (mode == Mode::up) source = lane - offset;
  if (mode == Mode::down) source = lane + offset;
  if (mode == Mode::butterfly) source = lane ^ offset;
  const bool is_in_range = mode == Mode::up ? source >= bound : source <= bound;
  return {static_cast<unsigned>(is_in_range ? source : lane), is_in_range};
}

[[gnu::noinline]] void check_mask(Warp& warp, const CallFrame& frame, const Op& op, unsigned lane) {
  const auto mask = warp.view(frame).get<LaneMask>(op.source(0), lane);
  if ((mask & warp.exited()) != 0) {
    report_exited_lanes(warp, OpContext(warp, frame, op), lane, mask);
  }
}

/// The sources are a, b and c.
void shuffle(const Party& party, std::uint8_t mode) {
  struct Result {
    uint32_t value;
    bool is_in_range;
    Undefined undefined;
    Undefined choice;
  };
  std::array<Result, warp_size> results;
  Checks& checks = *party.warp.checks;
  const unsigned first = first_lane(party.lanes);
  check_mask(party.warp, *party.seat(first).frame, *party.seat(first).op, first);
  OriginId absence = no_origin;
  for (const unsigned lane : EachLane{party.lanes}) {
    const Source from =
        source_of(Mode{mode}, static_cast<int>(lane), party.source(1, lane), party.source(2, lane));
    Result& result = results[lane] = {0, from.is_in_range};
    if (has_lane(party.lanes, from.lane)) {
      result.value = party.source(0, from.lane);
      result.undefined = party.undefined(0, from.lane);
    } else if (checks.findings.checks()) {
      if (absence == no_origin) {
        absence = checks.new_origin(
            OpContext(party.warp, *party.seat(lane).frame, *party.seat(lane).op),
            Origins::Cause::absent_lane, {party.warp.thread(lane), {}, from.lane});
      }
      result.undefined = {UINT64_MAX, absence};
    }
    for (const Undefined control : {party.undefined(1, lane), party.undefined(2, lane)}) {
      if (control) result.undefined = result.choice = {UINT64_MAX, control.origin | computed_flag};
    }
  }
  for (const unsigned lane : EachLane{party.lanes}) {
    party.set(0, lane, results[lane].value, results[lane].undefined);
    party.set(1, lane, to_word(results[lane].is_in_range), results[lane].choice);
  }
}

/// Whether `lanes` are whole groups, each of lanes whose masks name just that group.
[[gnu::always_inline]] inline bool are_whole_groups(const Warp& warp, const Op& op,
                                                    LaneMask lanes) {
  const Words masks =
      *reinterpret_cast<const Words*>(warp.words<LaneMask>(op.source(0))) & ~warp.gone;
  const LaneMask* given = warp.words<LaneMask>(op.source(0));
  for (LaneMask rest = lanes; rest != 0;) {
    const LaneMask group = given[first_lane(rest)] & ~warp.gone;
    const auto agrees = masks == group;
    if (!has_lane(group, first_lane(rest)) || (group & ~(rest & true_lanes(&agrees))) != 0) {
      return false;
    }
    rest &= ~group;
  }
  return true;
}

/// Returns false, having done nothing, unless every lane that it needs is here.
template <Mode mode>
[[gnu::always_inline]] inline bool shuffle_at_once(Warp& warp, const Op& op, LaneMask lanes) {
  if (!are_whole_groups(warp, op, lanes)) return false;
  Definedness& undefined = warp.frame->undefined;
  for (unsigned i = 0; warp.on_slow_path && i < op.sources; ++i) {
    if ((undefined.lanes(op.source(i)) & lanes) != 0) return false;
  }
  const LaneMask* masks = warp.words<LaneMask>(op.source(0));
  const uint32_t* a = warp.words<uint32_t>(op.source(1));
  const uint32_t* b = warp.words<uint32_t>(op.source(2));
  const uint32_t* c = warp.words<uint32_t>(op.source(3));
  uint32_t from[warp_size];
  uint32_t is_in_range[warp_size];
  uint32_t is_present[warp_size];
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const Source source = source_of(mode, static_cast<int>(lane), b[lane], c[lane]);
    from[lane] = source.lane;
    is_in_range[lane] = to_word(source.is_in_range);
    is_present[lane] = (masks[lane] & lanes) << (31 - source.lane);
  }
  if ((~true_lanes(is_present) & lanes) != 0) return false;
  uint32_t values[warp_size];
  for (unsigned lane = 0; lane < warp_size; ++lane) values[lane] = a[from[lane]];
  write_lanes(warp.words<uint32_t>(op.dest(0)), values, lanes, warp.gone);
  if (op.dests == 2) write_lanes(warp.words<bool>(op.dest(1)), is_in_range, lanes, warp.gone);
  for (unsigned i = 0; warp.on_slow_path && i < op.dests; ++i) undefined.define(op.dest(i), lanes);
  if ((lanes | warp.gone) == all_lanes) warp.checks->exchange();
  return true;
}

/// The usual step of a reduction: all 32 lanes, with the same operands. Returns whether it was one.
template <Mode mode>
WARPFUZZ_VECTOR_CODE [[gnu::always_inline]] inline bool shuffle_uniformly(Warp& warp, const Op& op,
                                                                          LaneMask lanes) {
  if (lanes != all_lanes || warp.on_slow_path || op.source(0).bank != Bank::constant ||
      op.source(2).bank != Bank::constant || op.source(3).bank != Bank::constant ||
      warp.get<LaneMask>(op.source(0), 0) != all_lanes) {
    return false;
  }
  using Eight [[gnu::vector_size(32)]] = int;
  const auto b = warp.get<uint32_t>(op.source(2), 0);
  const auto c = warp.get<uint32_t>(op.source(3), 0);
  const auto* a = reinterpret_cast<const Eight*>(warp.words<uint32_t>(op.source(1)));
  alignas(32) uint32_t from[warp_size];
  alignas(32) uint32_t is_in_range[warp_size];
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const Source source = source_of(mode, static_cast<int>(lane), b, c);
    from[lane] = source.lane;
    is_in_range[lane] = to_word(source.is_in_range);
  }
  Eight values[warp_size / 8];
#pragma unroll
  for (unsigned i = 0; i < warp_size / 8; ++i) {
    const Eight index = reinterpret_cast<const Eight*>(from)[i];
    Eight parts[warp_size / 8];
#pragma unroll
    for (unsigned n = 0; n < warp_size / 8; ++n)
      parts[n] = __builtin_ia32_permvarsi256(a[n], index);
    const Eight is_odd = index << 28;
    values[i] =
        (index << 27) < 0 ? (is_odd < 0 ? parts[3] : parts[2]) : (is_odd < 0 ? parts[1] : parts[0]);
  }
  std::memcpy(warp.words<uint32_t>(op.dest(0)), values, sizeof values);
  if (op.dests == 2) std::memcpy(warp.words<bool>(op.dest(1)), is_in_range, sizeof is_in_range);
  warp.checks->exchange();
  return true;
}

template <Mode mode>
WARPFUZZ_VECTOR_CODE void run_shuffle(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  if (shuffle_uniformly<mode>(warp, op, lanes)) return leave_vector_code();
  const bool is_done = shuffle_at_once<mode>(warp, op, lanes);
  leave_vector_code();
  if (!is_done) return run_collective(registers, op, lanes);
  if (warp.exited() != 0) check_mask(warp, *warp.frame, op, first_lane(lanes));
}

void decode_shfl(Decoder& d) {
  const auto mode = d.take_one_of({"up", "down", "bfly", "idx"});
  if (!mode || !d.take("sync") || d.take_type() != Type::b32) d.reject();
  const std::vector<Slot> dests = word_and_predicate(d);
  constexpr std::array<Handler, 4> handlers{run_shuffle<Mode::up>, run_shuffle<Mode::down>,
                                            run_shuffle<Mode::butterfly>, run_shuffle<Mode::index>};
  d.builder().push_own(Flow::control, d.uses_vector_code() ? handlers[*mode] : run_collective,
                       dests,
                       {d.source(4, Type::b32), d.source(1, Type::b32), d.source(2, Type::b32),
                        d.source(3, Type::b32)},
                       Collective{shuffle, static_cast<std::uint8_t>(*mode)});
}

const Family shfl{"shfl", decode_shfl};

}  // namespace
}  // namespace wf::sim
