// expect: out-of-bounds
// A thread's histogram of digits has eight bins, and its other local array lies right behind it.
#include <cuda_runtime.h>

__global__ void count_digits(const int* numbers, int n, int* out) {
  int ones[8] = {}, tens[10] = {};
  for (int i = 0; i < n; ++i) {
    ++ones[numbers[i] % 10];  // fault
    ++tens[numbers[i] / 10];
  }
  out[threadIdx.x] = ones[threadIdx.x] + tens[threadIdx.x];
}

int main() {
  int *numbers, *out;
  cudaMallocManaged(&numbers, 20 * sizeof(int));
  cudaMallocManaged(&out, 8 * sizeof(int));
  for (int i = 0; i < 20; ++i) numbers[i] = i;
  count_digits<<<1, 8>>>(numbers, 20, out);
  return cudaDeviceSynchronize();
}
