// expect: clean
// Two streams fill separate halves of one buffer, and a third waits on an event from each.
#include <cuda_runtime.h>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

__global__ void ramp(int* out, int step) { out[threadIdx.x] = step * threadIdx.x; }

__global__ void add_halves(const int* in, int* out, int n) {
  out[threadIdx.x] = in[threadIdx.x] + in[n + threadIdx.x];
}

int main() {
  const int n = 21;
  int *halves, *out, *got;
  CHECK(cudaMalloc(&halves, 2 * n * sizeof(int)));
  CHECK(cudaMalloc(&out, n * sizeof(int)));
  CHECK(cudaMallocHost(&got, n * sizeof(int)));
  cudaStream_t producers[2], consumer;
  cudaEvent_t filled[2];
  CHECK(cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking));
  for (int p = 0; p < 2; ++p) {
    CHECK(cudaStreamCreateWithFlags(&producers[p], cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&filled[p], cudaEventDisableTiming));
    ramp<<<1, n, 0, producers[p]>>>(halves + p * n, 3 + p);
    CHECK(cudaEventRecord(filled[p], producers[p]));
    CHECK(cudaStreamWaitEvent(consumer, filled[p], 0));
  }
  add_halves<<<1, n, 0, consumer>>>(halves, out, n);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpyAsync(got, out, n * sizeof(int), cudaMemcpyDeviceToHost, consumer));
  CHECK(cudaStreamSynchronize(consumer));
  for (int i = 0; i < n; ++i)
    if (got[i] != 7 * i) return 1;
  CHECK(cudaFreeHost(got));
  return 0;
}
