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
  std::array<std::uint32_t, warp_size> distances;
  bool is_consecutive = false;  ///< All 32 lanes have their words side by side.
};

/// Does all of an atomic's checking and bookkeeping, or returns false.
bool prepare_whole_warp_update(Warp& warp, const Op& op, LaneMask lanes, UpdateTargets& targets);
/// After the update: what it passes on, and is passed, through the bytes.
void finish_whole_warp_update(Warp& warp, const Op& op, LaneMask lanes,
                              const UpdateTargets& targets);

}  // namespace wf::sim
