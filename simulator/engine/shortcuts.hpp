// The quickest way for compiled code to run a plain load or store of device or shared memory.
//
// A shortcut takes adjacent lanes that access adjacent bytes, or lanes that all load the same ones.
// It makes the checks of whole_warp.hpp, with the sizes and the kind of memory as constants.
#pragma once

#include <cstdint>

#include "simulator/engine/warp.hpp"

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

}  // namespace wf::sim
