// expect: stream
// The host refills a pinned buffer while its upload may still be reading it.
#include <cuda_runtime.h>

int main() {
  const int chunk = 16;
  int *staging, *data;
  cudaMallocHost(&staging, chunk * sizeof(int));
  cudaMalloc(&data, 2 * chunk * sizeof(int));
  for (int first = 0; first < 2 * chunk; first += chunk) {
    for (int i = 0; i < chunk; ++i) staging[i] = first + i;
    cudaMemcpyAsync(data + first, staging, chunk * sizeof(int), cudaMemcpyDefault);  // fault
  }
  return cudaDeviceSynchronize();
}
