// The plainest launch, for faulty kernels whose fault lies elsewhere: a thread for each item.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/common/axes.cuh"

namespace wf::kernels {

__device__ inline std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

struct Element {
  std::int64_t row;
  std::int64_t column;
};

/// This thread's element of a matrix with rows of `width`. It may lie past the last row.
__device__ inline Element thread_element(std::int64_t width) {
  return {thread_index() / width, thread_index() % width};
}

/// Launches at least `count` threads, and nothing if that is 0.
template <class... Parameters, class... Arguments>
cudaError_t launch_each(void (*kernel)(Parameters...), std::int64_t count, cudaStream_t stream,
                        Arguments... arguments) {
  constexpr int block = 32;
  if (count > 0) kernel<<<ceil_div(count, block), block, 0, stream>>>(arguments...);
  return cudaGetLastError();
}

}  // namespace wf::kernels
