// The loss -log softmax(logits)[label] of each row, fused so that no probability is ever stored.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/common/view.hpp"

namespace wf::kernels {

struct CrossEntropy {
  enum class Reduction : std::uint8_t { mean, sum, none };

  Reduction reduction = Reduction::mean;
  /// A row with this label has no loss and no gradient, and does not count in the mean.
  std::int64_t ignore_index = -100;
};

/// The size of `state`, which forward fills and backward reads. It must be 16-byte aligned.
std::size_t cross_entropy_state_bytes(const View& logits);

/// `logits` is [N, C] and floating, `labels` is [N] and int32 or int64, and `y` is [N] or, when
/// reduced, a scalar. Other shapes and dtypes give cudaErrorInvalidValue. A label out of range sets
/// `*status`, a word in device memory, to 1.
cudaError_t cross_entropy_forward(const CrossEntropy& options, const View& logits,
                                  const View& labels, const View& y, void* state, int* status,
                                  cudaStream_t stream);
cudaError_t cross_entropy_backward(const CrossEntropy& options, const View& logits,
                                   const View& labels, const void* state, const View& dy,
                                   const View& dlogits, cudaStream_t stream);

}  // namespace wf::kernels
