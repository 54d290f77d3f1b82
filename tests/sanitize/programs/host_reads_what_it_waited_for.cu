// expect: clean
// The host reads each half of a pinned buffer once its stream is done, reads an input that a kernel
// is still reading, and learns of a last result by polling a flag.
#include <cuda_runtime.h>

__global__ void twice(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

__global__ void publish(int* value, volatile int* ready) {
  *value = 42;
  __threadfence_system();
  *ready = 1;
}

int main() {
  int *in, *out;
  cudaMallocHost(&in, 5 * sizeof(int));
  cudaMallocHost(&out, 10 * sizeof(int));
  for (int i = 0; i < 5; ++i) in[i] = i;
  cudaStream_t streams[2];
  for (int s = 0; s < 2; ++s) {
    cudaStreamCreate(&streams[s]);
    twice<<<1, 5, 0, streams[s]>>>(in, out + 5 * s);
  }
  for (int s = 0; s < 2; ++s) {
    cudaStreamSynchronize(streams[s]);
    if (out[5 * s + 4] != 2 * in[4]) return 1;
  }

  volatile int* ready = out;
  publish<<<1, 1>>>(out + 8, ready);
  while (!*ready) continue;
  return ready[8] != 42;
}
