// expect: out-of-bounds
// The host's loop runs one element past a managed buffer.
#include <cuda_runtime.h>

int main() {
  const int n = 9;
  int* offsets;
  cudaMallocManaged(&offsets, n * sizeof(int));
  for (int i = 0; i <= n; ++i) offsets[i] = 4 * i;  // fault
  return cudaFree(offsets);
}
