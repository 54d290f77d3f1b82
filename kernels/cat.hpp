// Joins tensors along an axis that they have, bit for bit, in any dtype.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>

#include "kernels/common/view.hpp"

namespace wf::kernels {

/// Inputs of shape [0] are skipped. If all are, y is [0] whatever `dim` is.
cudaError_t cat_forward(std::span<const View> xs, std::int64_t dim, const View& y,
                        cudaStream_t stream);

/// Cuts dy into the gradients of the inputs.
cudaError_t cat_backward(std::span<const View> dxs, std::int64_t dim, const View& dy,
                         cudaStream_t stream);

}  // namespace wf::kernels
