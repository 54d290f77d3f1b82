// expect: clean
// Local arrays of several alignments are used to their last elements, through a function too.
#include <cuda_runtime.h>

__device__ __noinline__ int count_nonzero(const char* first, const char* last) {
  int count = 0;
  while (last != first) count += *--last != 0;
  return count;
}

__global__ void count_digits(const int* numbers, int n, int* out) {
  char seen[3] = {};
  int ones[10] = {}, tens[10] = {};
  float4 sums[2] = {};
  for (int i = 0; i < n; ++i) {
    ++ones[numbers[i] % 10];
    ++tens[numbers[i] / 10];
    seen[numbers[i] % 3] = 1;
    sums[numbers[i] % 2].w += 1;
  }
  const int t = threadIdx.x;
  out[t] = ones[t] + tens[t] + count_nonzero(seen, seen + 3) + sums[t % 2].w;
}

int main() {
  int *numbers, *out;
  cudaMallocManaged(&numbers, 100 * sizeof(int));
  cudaMallocManaged(&out, 10 * sizeof(int));
  for (int i = 0; i < 100; ++i) numbers[i] = i;
  count_digits<<<1, 10>>>(numbers, 100, out);
  return cudaDeviceSynchronize() || out[0] != 73 || out[9] != 73;
}
