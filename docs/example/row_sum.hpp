#pragma once

#include <cuda_runtime_api.h>

/// Sums each row of the contiguous matrix `x` into `y`.
cudaError_t row_sum(const float* x, float* y, int rows, int width);
