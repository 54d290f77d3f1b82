// Sizes of one-dimensional launches.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "kernels/common/axes.cuh"
#include "kernels/common/reduce.cuh"

namespace wf::kernels {

inline constexpr int full_block = 256;

/// The least power of two that is at least `count`, from 1 to `most`.
inline int power_of_two_for(std::int64_t count, int most) {
  return std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(count, 1, most)));
}

/// A count that is too big stays too big, so that the launch fails instead of leaving work undone.
inline unsigned grid_of(std::int64_t blocks) {
  return std::min<std::int64_t>(blocks, std::numeric_limits<unsigned>::max());
}

/// The block and the grid for at least `threads` threads, in whole warps.
inline int block_for(std::int64_t threads) {
  return std::max(warp_size, power_of_two_for(threads, full_block));
}
inline unsigned grid_for(std::int64_t threads) { return grid_of(ceil_div(threads, full_block)); }

}  // namespace wf::kernels
