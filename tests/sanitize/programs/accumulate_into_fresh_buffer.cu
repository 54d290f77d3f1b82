// expect: uninitialized
// The kernel adds to a gradient buffer that was never cleared, and the host prints the sums.
#include <cuda_runtime.h>
#include <cstdio>

__global__ void accumulate(float* grad, const float* delta, int n) {
  int i = threadIdx.x;
  if (i < n) grad[i] += delta[i];  // fault
}

int main() {
  const int n = 4;
  float host[n] = {1, 2, 3, 4};
  float *grad, *delta;
  cudaMalloc(&grad, sizeof host);
  cudaMalloc(&delta, sizeof host);
  cudaMemcpy(delta, host, sizeof host, cudaMemcpyHostToDevice);
  accumulate<<<1, 32>>>(grad, delta, n);
  cudaMemcpy(host, grad, sizeof host, cudaMemcpyDeviceToHost);
  for (float g : host) std::fprintf(stderr, "%g\n", g);
  return 0;
}
