// y = x / max(norm, eps), where the norm is Euclidean and taken along one axis.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/common/view.hpp"

namespace wf::kernels {

struct L2Normalize {
  std::int64_t dim = 1;
  double eps = 1e-12;
};

/// All tensors have one shape and one floating dtype. Other cases give cudaErrorInvalidValue.
cudaError_t l2_normalize_forward(const L2Normalize& options, const View& x, const View& y,
                                 cudaStream_t stream);
/// `dx` may be `dy`.
cudaError_t l2_normalize_backward(const L2Normalize& options, const View& x, const View& dy,
                                  const View& dx, cudaStream_t stream);

}  // namespace wf::kernels
