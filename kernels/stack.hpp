// Joins tensors of one shape along a new axis, bit for bit, in any dtype. It needs cat's kernel.
#pragma once

#include "kernels/cat.hpp"

namespace wf::kernels {

cudaError_t stack_forward(std::span<const View> xs, std::int64_t dim, const View& y,
                          cudaStream_t stream);

/// Cuts dy into the gradients of the inputs.
cudaError_t stack_backward(std::span<const View> dxs, std::int64_t dim, const View& dy,
                           cudaStream_t stream);

}  // namespace wf::kernels
