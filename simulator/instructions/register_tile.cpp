#include "simulator/instructions/register_tile.hpp"

namespace wf::sim {
namespace {

OriginId origin_in(Undefined undefined, unsigned shift, unsigned bits) {
  return (undefined.bits >> shift & UINT64_MAX >> (64 - bits)) != 0 ? undefined.origin : no_origin;
}

/// A register holds `half` 0 or 1 of the eight rows from `top` on.
void read_register(const Warp& warp, Slot slot, Factor& factor, unsigned top, unsigned half) {
  const unsigned bits = factor.container_bits();
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const Undefined undefined = warp.frame->undefined.get(slot, lane);
    for (unsigned shift = 0; shift < 32; shift += bits) {
      factor.set_contained(top + lane / 4, (half * 128 + lane % 4 * 32 + shift) / bits,
                           warp.get<u32>(slot, lane) >> shift, origin_in(undefined, shift, bits));
    }
  }
}

/// Where a lane's element `index` of D lies.
unsigned position(unsigned lane, unsigned index, unsigned columns) {
  return (lane / 4 + index / 2 % 2 * 8) * columns + index / 4 * 8 + lane % 4 * 2 + index % 2;
}

/// Calls `visit` with each lane, and its element `index` of D.
template <typename Bits, typename Visit>
void for_each_lane(Bits* bits, unsigned columns, unsigned index, Visit visit) {
  Bits* row = bits + position(0, index, columns);
  for (unsigned first = 0; first < warp_size; first += 4, row += columns) {
    for (unsigned i = 0; i < 4; ++i) visit(first + i, row[2 * i]);
  }
}

}  // namespace

void read_left_fragment(const Warp& warp, const Slot* slots, Factor& a) {
  for (unsigned i = 0; i < 4; ++i) read_register(warp, slots[i], a, i % 2 * 8, i / 2);
}

void read_right_fragment(const Warp& warp, const Slot* slots, Factor& b) {
  for (unsigned i = 0; i < 2; ++i) read_register(warp, slots[i], b, 0, i);
}

void read_accumulators(const Warp& warp, const Slot* slots, Accumulator& d) {
  const unsigned bits = width_of(d.element);
  for (unsigned index = 0; index < d.columns / 2; ++index) {
    const Slot slot = slots[index * bits / 32];
    const unsigned shift = index * bits % 32;
    const u32* words = warp.words<u32>(slot);
    for_each_lane(d.bits.data(), d.columns, index,
                  [&](unsigned lane, u32& element) { element = words[lane] >> shift; });
    for (const unsigned lane : EachLane{warp.frame->undefined.lanes(slot)}) {
      d.spoil(position(lane, index, d.columns),
              origin_in(warp.frame->undefined.get(slot, lane), shift, bits));
    }
  }
}

void write_accumulators(Warp& warp, const Op& op, const Accumulator& d) {
  const unsigned count = 32 / width_of(d.element);
  for (unsigned i = 0; i < op.dests; ++i) {
    u32* words = warp.words<u32>(op.dest(i));
    for_each_lane(d.bits.data(), d.columns, i * count,
                  [&](unsigned lane, u32 element) { words[lane] = element; });
    if (count == 2) {
      for_each_lane(d.bits.data(), d.columns, i * count + 1,
                    [&](unsigned lane, u32 element) { words[lane] |= element << 16; });
    }
    warp.frame->undefined.define(op.dest(i), all_lanes);
    for (const unsigned lane : EachLane{d.undefined.empty() ? 0 : all_lanes}) {
      Undefined undefined;
      for (unsigned part = 0; part < count; ++part) {
        const OriginId origin = d.undefined[position(lane, i * count + part, d.columns)];
        if (origin == no_origin) continue;
        undefined = {undefined.bits | u64{UINT32_MAX >> (32 - 32 / count)} << 16 * part, origin};
      }
      if (undefined) warp.set_undefined(*warp.frame, op.dest(i), lane, undefined);
    }
  }
}

}  // namespace wf::sim
