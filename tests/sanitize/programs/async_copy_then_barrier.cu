// expect: clean
// Each thread waits for its own asynchronous copy, and a barrier then publishes the whole tile.
#include <cuda_pipeline.h>
#include <cuda_runtime.h>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

constexpr int kThreads = 64;

__global__ void reversed_quad_sums(const int4* in, int* out) {
  __shared__ int4 tile[kThreads];
  int t = threadIdx.x;
  __pipeline_memcpy_async(&tile[t], &in[t], sizeof(int4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  int4 v = tile[kThreads - 1 - t];
  out[t] = v.x + 2 * v.y + 3 * v.z + 4 * v.w;
}

int main() {
  int4 host[kThreads], *in;
  int got[kThreads], *out;
  for (int i = 0; i < kThreads; ++i) host[i] = make_int4(i, i * i, -7 * i, 100 - i);
  CHECK(cudaMalloc(&in, sizeof host));
  CHECK(cudaMalloc(&out, sizeof got));
  CHECK(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice));
  reversed_quad_sums<<<1, kThreads>>>(in, out);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
  for (int i = 0; i < kThreads; ++i) {
    int4 v = host[kThreads - 1 - i];
    if (got[i] != v.x + 2 * v.y + 3 * v.z + 4 * v.w) return 1;
  }
  return 0;
}
