// Checks and moves a whole warp's bytes at once, with vector code.
//
// It handles accesses to one region that are in bounds, aligned, defined and plainly free of
// races. At any doubt it gives up before it has moved a byte, and access.hpp takes the instruction.
#pragma once

#include <array>
#include <cstddef>

#include "simulator/engine/access.hpp"

namespace wf::sim {

/// The fastest handler for `access`: a `vector_handler`, or else that of access.hpp.
Handler whole_warp_load(const Access& access);
Handler whole_warp_store(const Access& access);

/// The bases of a warp's addresses.
struct Bases {
  const void* words = nullptr;
  bool is_wide = false;

  static Bases in(const Registers& registers, Slot slot) {
    return {registers.words<std::uint32_t>(slot), slot.lane_bytes == 8};
  }
  std::uint64_t operator[](unsigned lane) const {
    return is_wide ? static_cast<const std::uint64_t*>(words)[lane]
                   : static_cast<const std::uint32_t*>(words)[lane];
  }
};

/// A plain access that is a part of `op`. They return false if it needs the slow path.
bool load_whole_warp(Warp& warp, const Op& op, const Access& access, Bases bases, LaneMask lanes,
                     Stage& to);
bool store_whole_warp(Warp& warp, const Op& op, const Access& access, Bases bases, LaneMask lanes,
                      const Stage& from);

/// The bytes that an atomic's lanes may now update.
struct UpdateTargets {
  Region* region = nullptr;
  std::byte* first = nullptr;
  LaneMask lanes = 0;
  unsigned bytes = 0;
  bool is_consecutive = false;  ///< Adjacent lanes have their words side by side.
  std::array<std::uint32_t, warp_size> distances;  ///< Only if they do not.

  /// Also marks its bytes as stored.
  [[gnu::always_inline]] void set(const WarpSpan& span) {
    span.region->mark_stored(span.offset, span.length, std::popcount(span.lanes) * span.bytes);
    region = span.region;
    first = region->data + span.offset;
    lanes = span.lanes;
    bytes = span.bytes;
    is_consecutive = span.shape == WarpSpan::Shape::consecutive;
    if (is_consecutive) return;
    *reinterpret_cast<Words*>(distances.data()) =
        span.shape == WarpSpan::Shape::uniform ? Words{} : span.distances;
  }
  [[nodiscard]] std::byte* of(unsigned lane) const {
    return first + (is_consecutive ? (lane - first_lane(lanes)) * bytes : distances[lane]);
  }
};

/// Does all of an atomic's checking and bookkeeping, or returns false.
bool prepare_whole_warp_update(Warp& warp, const Op& op, LaneMask lanes, UpdateTargets& targets);
/// After the update: what it passes on, and is passed, through the bytes.
void finish_whole_warp_update(Warp& warp, const Op& op, LaneMask lanes,
                              const UpdateTargets& targets);

}  // namespace wf::sim
