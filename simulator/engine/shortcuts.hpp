// The quickest way for compiled code to run a plain load or store of device or shared memory.
//
// A shortcut makes the checks of whole_warp.hpp, with the sizes and the kind of memory as
// constants. It takes any load, and a store of adjacent lanes to adjacent bytes.
#pragma once

#include <cstdint>

#include "simulator/engine/whole_warp.hpp"

namespace wf::sim {

/// What a shortcut's `bases` are.
enum class Addressing : std::uint8_t {
  narrow,  ///< The lanes of the op's base register, of 32 or 64 bits.
  wide,
  signed_index,  ///< Those of a 32-bit index into `array`, whose elements are as wide as the
                 ///< access.
  unsigned_index,
};

/// Returns false if the op's handler has to run it. No register may be undefined.
using Shortcut = bool (*)(Warp& warp, const Op& op, LaneMask lanes, const void* bases,
                          std::uint64_t array) noexcept;

/// Null if there is none.
Shortcut shortcut_for(const Access& access, Addressing addressing);

/// `prepare_whole_warp_update` for adjacent lanes and words of device memory.
WARPFUZZ_VECTOR_CODE bool prepare_row_update(Warp& warp, const Op& op, LaneMask lanes,
                                             UpdateTargets& targets);

}  // namespace wf::sim
