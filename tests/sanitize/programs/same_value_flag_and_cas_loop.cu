// expect: clean
// Every thread that raises a flag stores the same value, and the maximum changes only by atomicCAS.
#include <cuda_runtime.h>
#define CHECK(call)                      \
  do {                                   \
    if ((call) != cudaSuccess) return 2; \
  } while (0)

struct Summary {
  int largest_bits, any_negative;
};

__global__ void summarize(const float* in, Summary* out) {
  __shared__ int negative;
  if (threadIdx.x == 0) negative = 0;
  __syncthreads();
  float value = in[blockIdx.x * blockDim.x + threadIdx.x];
  if (value < 0) negative = 1;
  __syncthreads();
  if (negative) out->any_negative = 1;
  int seen = 0;
  while (__int_as_float(seen) < value) {
    int before = atomicCAS(&out->largest_bits, seen, __float_as_int(value));
    if (before == seen) break;
    seen = before;
  }
}

int main() {
  const int n = 128;
  float host[n], *in;
  for (int i = 0; i < n; ++i) host[i] = i * 45 % n - 63;
  Summary got, *out;
  CHECK(cudaMalloc(&in, sizeof host));
  CHECK(cudaMalloc(&out, sizeof got));
  CHECK(cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice));
  CHECK(cudaMemset(out, 0, sizeof got));
  summarize<<<2, n / 2>>>(in, out);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost));
  const int bits_of_64 = 0x42800000;
  return got.largest_bits != bits_of_64 || got.any_negative != 1;
}
