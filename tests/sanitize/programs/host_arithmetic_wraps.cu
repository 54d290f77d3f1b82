// expect: clean
// The host's check overflows an int, which wraps in the unoptimized host code that nvcc makes.
#include <cuda_runtime.h>

__global__ void square(unsigned* out, unsigned first) {
  out[threadIdx.x] = (first + threadIdx.x) * (first + threadIdx.x);
}

int main() {
  const int first = 65530, n = 12;
  unsigned* squares;
  cudaMallocManaged(&squares, n * sizeof(unsigned));
  square<<<1, n>>>(squares, first);
  cudaDeviceSynchronize();
  for (int i = first; i < first + n; ++i)
    if (squares[i - first] != unsigned(i * i)) return 1;
  return 0;
}
