#include "row_sum.hpp"

// One warp a row.
static __global__ void row_sum_kernel(const float* x, float* y, int width) {
  const float* row = x + static_cast<size_t>(blockIdx.x) * width;
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += warpSize) sum += row[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

cudaError_t row_sum(const float* x, float* y, int rows, int width) {
  if (rows > 0) row_sum_kernel<<<rows, 32>>>(x, y, width);
  return cudaGetLastError();
}
