// y = (sum of |x|^p)^(1/p) along one axis, with the usual limits at p = 0 and p = ±inf.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/common/view.hpp"

namespace wf::kernels {

struct PNorm {
  double p = 2;
  std::optional<std::int64_t> dim;  ///< Without one, the norm is of all elements.
  bool keepdim = false;
  /// Refuses every input with no element. An empty axis is always refused for p < 0 and p = inf.
  bool reject_empty = false;
};

/// The size of `state`, which forward fills and backward reads. It must be 16-byte aligned.
std::size_t p_norm_state_bytes(const PNorm& options, const View& x, const View& y);

/// All tensors have one floating dtype. Invalid cases give cudaErrorInvalidValue.
cudaError_t p_norm_forward(const PNorm& options, const View& x, const View& y, void* state,
                           cudaStream_t stream);
cudaError_t p_norm_backward(const PNorm& options, const View& x, const void* state, const View& dy,
                            const View& dx, cudaStream_t stream);

}  // namespace wf::kernels
