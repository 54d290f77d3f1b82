// expect: clean
// Conversions to half and half addition follow IEEE 754 at ties, at overflow and among subnormals.
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

struct Row {
  float in;
  unsigned nearest, toward_zero, doubled;
};

__global__ void convert(Row* rows) {
  Row& row = rows[threadIdx.x];
  __half nearest = __float2half_rn(row.in);
  row.nearest = __half_as_ushort(nearest);
  row.toward_zero = __half_as_ushort(__float2half_rz(row.in));
  row.doubled = __half_as_ushort(__hadd(nearest, nearest));
}

int main() {
  const int n = 12;
  const Row want[n] = {
      {0x1.002p0f, 0x3c00, 0x3c00, 0x4000},    {0x1.006p0f, 0x3c02, 0x3c01, 0x4002},
      {0x1.002002p0f, 0x3c01, 0x3c00, 0x4001}, {65519.0f, 0x7bff, 0x7bff, 0x7c00},
      {65520.0f, 0x7c00, 0x7bff, 0x7c00},      {-1e9f, 0xfc00, 0xfbff, 0xfc00},
      {0x1p-24f, 0x0001, 0x0001, 0x0002},      {0x1p-25f, 0x0000, 0x0000, 0x0000},
      {0x1.8p-24f, 0x0002, 0x0001, 0x0004},    {0x1.000002p-25f, 0x0001, 0x0000, 0x0002},
      {0x1.ffcp-15f, 0x0400, 0x03ff, 0x0800},  {-0.0f, 0x8000, 0x8000, 0x8000}};
  Row got[n], *rows;
  for (int i = 0; i < n; ++i) got[i] = {want[i].in, 99, 99, 99};
  CHECK(cudaMalloc(&rows, sizeof got));
  CHECK(cudaMemcpy(rows, got, sizeof got, cudaMemcpyHostToDevice));
  convert<<<1, n>>>(rows);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got, rows, sizeof got, cudaMemcpyDeviceToHost));
  for (int i = 0; i < n; ++i) {
    if (got[i].nearest != want[i].nearest || got[i].doubled != want[i].doubled) return 1;
    if (got[i].toward_zero != want[i].toward_zero) return 1;
  }
  return 0;
}
