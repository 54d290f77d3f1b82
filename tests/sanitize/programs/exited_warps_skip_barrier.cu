// expect: clean
// Whole warps with no row return early, and a barrier does not wait for warps that have exited.
#include <cuda_runtime.h>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

__global__ void total_of_rows(const int* in, int* out, int rows) {
  __shared__ int row_sums[8];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (warp >= rows) return;
  int sum = in[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
  if (lane == 0) row_sums[warp] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  int total = 0;
  for (int row = 0; row < rows; ++row) total += row_sums[row];
  *out = total;
}

int main() {
  const int rows = 3;
  int host[rows * 32], want = 0, got = 0, *in, *out;
  for (int i = 0; i < rows * 32; ++i) want += host[i] = i * i - 500;
  CHECK(cudaMalloc(&in, sizeof host));
  CHECK(cudaMalloc(&out, sizeof got));
  CHECK(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice));
  total_of_rows<<<1, 192>>>(in, out, rows);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost));
  return got != want;
}
