// expect: clean
// CUB's block scan and device scan are used as documented, the latter on a ragged last tile.
#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>
#include <vector>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

constexpr int kBlock = 96;

__global__ void scan_each_block(int* out, int n) {
  using Scan = cub::BlockScan<int, kBlock>;
  __shared__ Scan::TempStorage storage;
  int i = blockIdx.x * kBlock + threadIdx.x, before;
  Scan(storage).ExclusiveSum(i % 7 - 2, before);
  if (i < n) out[i] = before;
}

int main() {
  const int n = 4999;
  int *in, *out;
  void* scratch;
  size_t bytes = 0;
  CHECK(cudaMalloc(&in, n * sizeof(int)));
  CHECK(cudaMalloc(&out, n * sizeof(int)));
  scan_each_block<<<(n + kBlock - 1) / kBlock, kBlock>>>(in, n);
  CHECK(cudaGetLastError());
  CHECK(cub::DeviceScan::InclusiveSum(nullptr, bytes, in, out, n));
  CHECK(cudaMalloc(&scratch, bytes));
  CHECK(cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, n));
  std::vector<int> got(n);
  CHECK(cudaMemcpy(got.data(), out, n * sizeof(int), cudaMemcpyDeviceToHost));
  for (int i = 0, before = 0, total = 0; i < n; ++i) {
    if (i % kBlock == 0) before = 0;
    total += before;
    if (got[i] != total) return 1;
    before += i % 7 - 2;
  }
  return 0;
}
