#include "tests/simulator/runtime/kernels.hpp"

namespace wf::test {
namespace {

__constant__ int constant_table[2] = {10, 20};
__managed__ int total = 5;

__global__ void fill(int* data, int value, int stride) {
  data[threadIdx.x * stride] = value + threadIdx.x;
}

__global__ void sum(const int* data, int* result) { atomicAdd(result, data[threadIdx.x]); }

__global__ void architecture([[maybe_unused]] int* out) {
#ifdef __CUDA_ARCH__
  *out = __CUDA_ARCH__;
#endif
}

__global__ void add_table() { total += constant_table[1]; }

__global__ void empty() {}

__global__ __launch_bounds__(64) void bounded() {}

__global__ void with_shared() {
  __shared__ volatile char bytes[1024];
  bytes[threadIdx.x] = 0;
}

}  // namespace

void launch_fill(int* data, int count, int value, cudaStream_t stream, int stride) {
  fill<<<1, count, 0, stream>>>(data, value, stride);
}

void launch_sum(const int* data, int count, int* total, cudaStream_t stream) {
  sum<<<1, count, 0, stream>>>(data, total);
}

void launch_architecture(int* out) { architecture<<<1, 1>>>(out); }
void launch_add_table() { add_table<<<1, 1>>>(); }

const void* empty_kernel() { return reinterpret_cast<const void*>(empty); }
const void* kernel_bounded_to_64_threads() { return reinterpret_cast<const void*>(bounded); }
const void* kernel_with_1024_shared_bytes() { return reinterpret_cast<const void*>(with_shared); }

const void* table() { return constant_table; }
int& managed_total() { return total; }

}  // namespace wf::test
