// y = x / sqrt(mean of x^2 + eps) * weight, over the last axis.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/common/view.hpp"

namespace wf::kernels {

/// The size of `state`, which forward fills and backward reads. It must be 16-byte aligned.
std::size_t rms_norm_state_bytes(const View& x);
/// The size of backward's `workspace`, with the same alignment.
std::size_t rms_norm_workspace_bytes(const View& x);

/// All tensors have one floating dtype, and the weight has the extent of x's last axis. Other cases
/// give cudaErrorInvalidValue.
cudaError_t rms_norm_forward(double eps, const View& x, const View& weight, const View& y,
                             void* state, cudaStream_t stream);
/// `dx` may be `dy`.
cudaError_t rms_norm_backward(const View& x, const View& weight, const void* state, const View& dy,
                              const View& dx, const View& dweight, void* workspace,
                              cudaStream_t stream);

}  // namespace wf::kernels
