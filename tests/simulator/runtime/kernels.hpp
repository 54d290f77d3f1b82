// Kernels for the runtime's tests. They are all in one file, because nvcc is slow to start.
#pragma once

#include <cuda_runtime.h>

namespace wf::test {

/// Thread i stores `value` + i at `data[i * stride]`.
void launch_fill(int* data, int count, int value, cudaStream_t stream, int stride = 1);
/// Each thread adds one element to `total`, atomically.
void launch_sum(const int* data, int count, int* total, cudaStream_t stream);
/// Stores __CUDA_ARCH__.
void launch_architecture(int* out);
/// Adds `table()[1]`, which is 20 at first, to `managed_total()`, which is 5 at first.
void launch_add_table();

/// Kernels that take no arguments.
const void* empty_kernel();
const void* kernel_bounded_to_64_threads();
const void* kernel_with_1024_shared_bytes();

/// The symbol of a __constant__ int[2].
const void* table();
int& managed_total();

}  // namespace wf::test
