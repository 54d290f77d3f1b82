// Reductions over a warp and over a block. Every thread that takes part gets the result.
#pragma once

#include <cuda_runtime.h>

#include <cstring>

namespace wf::kernels {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffff;

struct Sum {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

/// NaN wins, unlike in fmax.
struct Max {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a > b || a != a ? a : b;
  }

  /// One instruction, which CUDA C++ has no function for.
  __device__ float operator()(float a, float b) const {
    float greater;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(greater) : "f"(a), "f"(b));
    return greater;
  }
};

/// The value of the lane `distance` away. T may be a struct, which is then reduced as one.
template <class T>
__device__ T shuffle_xor(T value, int distance) {
  unsigned words[sizeof(T) / sizeof(unsigned)];
  static_assert(sizeof words == sizeof value);
  std::memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned& word : words) word = __shfl_xor_sync(all_lanes, word, distance);
  std::memcpy(&value, words, sizeof value);
  return value;
}

/// Reduces each run of `lanes` lanes. A run may hold `interleaved` separate reductions, one for
/// each value of `lane % interleaved`. Both are powers of two, and all 32 lanes must call this.
template <class T, class Op>
__device__ T warp_reduce(T value, Op op, int lanes = warp_size, int interleaved = 1) {
#pragma unroll 1
  for (int distance = interleaved; distance != lanes; distance *= 2) {
    value = op(value, shuffle_xor(value, distance));
  }
  return value;
}

/// The most that a block's warps times its interleaved reductions may be.
inline constexpr int block_reduce_slots = 256;

/// One array for all of a kernel's reductions over T.
template <class T>
__device__ T* block_reduce_scratch() {
  __shared__ T partials[block_reduce_slots];
  return partials;
}

/// Joins the results of `warp_reduce` across a one-dimensional block of two or more whole warps,
/// all of whose threads must call this.
template <class T, class Op>
__device__ T join_warps(T value, Op op, int interleaved = 1) {
  T* const scratch = block_reduce_scratch<T>();
  const unsigned lane = threadIdx.x % warp_size;
  if (lane < interleaved) scratch[threadIdx.x / warp_size * interleaved + lane] = value;
  __syncthreads();

  const T* const partials = scratch + (lane & (interleaved - 1));
  value = partials[0];
  unsigned warp = 1;
#pragma unroll 1
  do {
    value = op(value, partials[warp * interleaved]);
  } while (++warp != blockDim.x / warp_size);
  // The next call writes the same slots.
  __syncthreads();
  return value;
}

/// Reduces each run of `threads` threads: a power of two up to a warp, or else the whole block.
template <class T, class Op>
__device__ T team_reduce(T value, Op op, int threads, int interleaved) {
  value = warp_reduce(value, op, min(threads, warp_size), interleaved);
  return threads > warp_size ? join_warps(value, op, interleaved) : value;
}

/// For a block of two or more whole warps.
template <class T, class Op>
__device__ T block_reduce(T value, Op op) {
  return join_warps(warp_reduce(value, op), op);
}

}  // namespace wf::kernels
