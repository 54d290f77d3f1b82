// expect: clean
// Dividing by a zero count gives an unspecified value, not a trap, and that value is selected away.
#include <cuda_runtime.h>
#include <cstdint>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

struct Row {
  uint64_t total, count, mean, high;
};

__global__ void means(Row* rows, uint64_t factor) {
  Row& row = rows[threadIdx.x];
  uint64_t quotient;  // Written in PTX so that the division stays unconditional.
  asm volatile("div.u64 %0, %1, %2;" : "=l"(quotient) : "l"(row.total), "l"(row.count));
  row.mean = row.count != 0 ? quotient : 0;
  row.high = __umul64hi(row.total, factor);
}

int main() {
  const int n = 6;
  const uint64_t factor = 0xf123456789abcdefull;
  const Row in[n] = {{100, 7},        {5, 0},          {0, 0},
                     {UINT64_MAX, 3}, {1ull << 63, 0}, {UINT64_MAX - 1, 0x100000001ull}};
  Row got[n], *rows;
  CHECK(cudaMalloc(&rows, sizeof in));
  CHECK(cudaMemcpy(rows, in, sizeof in, cudaMemcpyHostToDevice));
  means<<<1, n>>>(rows, factor);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got, rows, sizeof got, cudaMemcpyDeviceToHost));
  for (int i = 0; i < n; ++i) {
    if (got[i].mean != (in[i].count != 0 ? in[i].total / in[i].count : 0)) return 1;
    if (got[i].high != uint64_t((unsigned __int128)in[i].total * factor >> 64)) return 1;
  }
  return 0;
}
