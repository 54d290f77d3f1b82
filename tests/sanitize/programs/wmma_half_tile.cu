// expect: clean
// One warp multiplies two half tiles of small integers, so every product and sum is exact.
#include <cuda_fp16.h>
#include <mma.h>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)
namespace wmma = nvcuda::wmma;

__global__ void multiply(const __half* a, const __half* b, float* c, float start) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, start);
  wmma::load_matrix_sync(left, a, 16);
  wmma::load_matrix_sync(right, b, 16);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
}

int a_at(int row, int k) { return (3 * row + 5 * k) % 7 - 3; }
int b_at(int k, int col) { return (2 * k + 7 * col) % 11 - 5; }

int main() {
  __half host[2][256], *in;
  float got[256], *out;
  for (int i = 0; i < 256; ++i) {
    host[0][i] = __float2half(a_at(i / 16, i % 16));
    host[1][i] = __float2half(b_at(i / 16, i % 16));
  }
  CHECK(cudaMalloc(&in, sizeof host));
  CHECK(cudaMalloc(&out, sizeof got));
  CHECK(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice));
  multiply<<<1, 32>>>(in, in + 256, out, 2.0f);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
  for (int i = 0; i < 256; ++i) {
    int want = 2;
    for (int k = 0; k < 16; ++k) want += a_at(i / 16, k) * b_at(k, i % 16);
    if (got[i] != want) return 1;
  }
  return 0;
}
