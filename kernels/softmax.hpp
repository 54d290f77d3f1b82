// y = exp(x) / sum of exp(x) along one axis, or its logarithm.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/common/view.hpp"

namespace wf::kernels {

struct Softmax {
  std::int64_t dim = -1;
  bool log = false;
};

/// The size of `state`, which forward fills and backward reads. It must be 16-byte aligned.
std::size_t softmax_state_bytes(const Softmax& options, const View& x);

/// All tensors have one shape and one floating dtype. Other cases give cudaErrorInvalidValue.
cudaError_t softmax_forward(const Softmax& options, const View& x, const View& y, void* state,
                            cudaStream_t stream);
/// Reads x and not y, whose rounding would cost a half-precision gradient its digits. `dx` may be
/// `dy`.
cudaError_t softmax_backward(const Softmax& options, const View& x, const void* state,
                             const View& dy, const View& dx, cudaStream_t stream);

}  // namespace wf::kernels
