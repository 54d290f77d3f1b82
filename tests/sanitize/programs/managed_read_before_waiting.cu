// expect: stream
// The host reads a managed result, and nothing makes it wait for the kernel.
#include <cuda_runtime.h>

__global__ void square(int* out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
  int* squares;
  cudaMallocManaged(&squares, 8 * sizeof(int));
  square<<<1, 8>>>(squares);  // fault
  return squares[3] != 9;     // fault
}
