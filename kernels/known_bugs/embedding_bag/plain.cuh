// What the faulty embedding_bag kernels share. They are plain: float32, and an element a thread.
#pragma once

#include "kernels/embedding_bag/bags.cuh"
#include "kernels/known_bugs/each.cuh"
#include "kernels/known_bugs/embedding_bag/bugs.hpp"

namespace wf::kernels::known_bugs {

/// Whether a plain kernel for `mode` can take the case. `y` is the result or its gradient.
inline bool is_plain(const EmbeddingBag& op, const View& y, BagMode mode) {
  return op.mode == mode && y.dtype == DType::float32 && !op.per_sample_weights &&
         !op.scale_grad_by_freq && embedding_bag_accepts(op, y) && y.size() > 0;
}

/// The operands of one pass: it reads `from` and writes `to`.
struct Plain {
  Plain(const EmbeddingBag& op, const View& source, const View& target)
      : bags(op), from(source), to(target), width(target.shape[1]) {}

  Bags bags;
  Matrix<const float> from;
  Matrix<float> to;
  std::int64_t width;
};

/// Zeroes the table's gradient, as the backward pass of no indices does.
inline void clear_gradient(EmbeddingBag op, const View& dy, const EmbeddingBagGradients& grads,
                           void* workspace, cudaStream_t stream) {
  op.indices.shape[0] = 0;
  embedding_bag_backward(op, dy, nullptr, grads, workspace, stream);
}

}  // namespace wf::kernels::known_bugs
