// expect: clean
// fminf and fmaxf drop a NaN operand, and conversion to a 32-bit integer clamps and sends NaN to 0.
#include <cuda_runtime.h>
#include <climits>
#include <cmath>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

struct Row {
  float in, low, high, unit;
  int truncated;
  unsigned rounded;
};

__global__ void evaluate(Row* rows, float pivot) {
  Row& row = rows[threadIdx.x];
  row.low = fminf(row.in, pivot);
  row.high = fmaxf(pivot, row.in);
  row.unit = __saturatef(row.in);
  row.truncated = __float2int_rz(row.in);
  row.rounded = __float2uint_rn(row.in);
}

int main() {
  const int n = 8;
  const Row want[n] = {{NAN, 2, 2, 0, 0, 0},
                       {-NAN, 2, 2, 0, 0, 0},
                       {INFINITY, 2, INFINITY, 1, INT_MAX, UINT_MAX},
                       {-INFINITY, -INFINITY, 2, 0, INT_MIN, 0},
                       {0x1p31f, 2, 0x1p31f, 1, INT_MAX, 0x80000000u},
                       {-1.75f, -1.75f, 2, 0, -1, 0},
                       {2.5f, 2, 2.5f, 1, 2, 2},
                       {0.75f, 0.75f, 2, 0.75f, 0, 1}};
  Row got[n], *rows;
  for (int i = 0; i < n; ++i) got[i] = {want[i].in, 9, 9, 9, 9, 9};
  CHECK(cudaMalloc(&rows, sizeof got));
  CHECK(cudaMemcpy(rows, got, sizeof got, cudaMemcpyHostToDevice));
  evaluate<<<1, n>>>(rows, 2.0f);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got, rows, sizeof got, cudaMemcpyDeviceToHost));
  for (int i = 0; i < n; ++i) {
    const Row &g = got[i], &w = want[i];
    if (g.low != w.low || g.high != w.high || g.unit != w.unit) return 1;
    if (g.truncated != w.truncated || g.rounded != w.rounded) return 1;
  }
  return 0;
}
