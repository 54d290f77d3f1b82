// Lanes that store one value to one place, as all of Triton's do with the result of a reduction.
// The first of them can stand for the rest.
#pragma once

#include <cstdint>

#include "simulator/engine/warp.hpp"

namespace wf::sim {

/// A lane's twins are the lanes whose numbers differ from its own only in the returned bits. Under
/// `Access::butterfly` their values may differ, and the last one's counts.
std::uint8_t twins_of(const Warp& warp, const Op& store, LaneMask lanes);
WARPFUZZ_VECTOR_CODE std::uint8_t twins_of_fast(const Warp& warp, const Op& store, LaneMask lanes);

/// The first lane of each set of twins.
inline LaneMask first_twins(LaneMask lanes, std::uint8_t twins) {
  constexpr LaneMask without_bit[] = {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff};
  for (unsigned bit = 0; bit < 5; ++bit)
    lanes &= (twins >> bit & 1) != 0 ? without_bit[bit] : lanes;
  return lanes;
}

}  // namespace wf::sim
