// expect: device-assert
// One label equals the number of classes, which fails the kernel's assertion.
#include <cuda_runtime.h>
#include <cassert>

__global__ void count_labels(const int* labels, int* counts, int classes) {
  int label = labels[threadIdx.x];
  assert(label >= 0 && label < classes);  // fault
  atomicAdd(&counts[label], 1);
}

int main() {
  const int n = 4, classes = 3;
  const int host_labels[n] = {0, 2, 3, 1};
  int *labels, *counts;
  cudaMalloc(&labels, sizeof host_labels);
  cudaMalloc(&counts, 8 * sizeof(int));
  cudaMemcpy(labels, host_labels, sizeof host_labels, cudaMemcpyHostToDevice);
  cudaMemset(counts, 0, 8 * sizeof(int));
  count_labels<<<1, n>>>(labels, counts, classes);
  cudaDeviceSynchronize();
  return 0;
}
