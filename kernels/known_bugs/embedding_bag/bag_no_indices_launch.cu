// pytorch#11847. Backward sizes its grid from the number of indices, which may be 0.
#include "kernels/known_bugs/embedding_bag/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

/// A block for each position. That of a row's first use adds up all of its uses.
__global__ void sum_from_first_use(Plain pass, BagMode mode, const std::int64_t* record) {
  const Bags& bags = pass.bags;
  const std::int64_t row = bags.indices[blockIdx.x];
  if (row == bags.padding) return;
  for (std::int64_t earlier = blockIdx.x; earlier-- > 0;) {
    if (bags.indices[earlier] == row) return;
  }
  for (std::int64_t position = blockIdx.x; position < bags.indices.size; ++position) {
    if (bags.indices[position] != row) continue;
    const std::int64_t bag = bags.segments.holding(position);
    for (std::int64_t column = threadIdx.x; column < pass.width; column += blockDim.x) {
      if (mode == BagMode::max && record[bag * pass.width + column] != position) continue;
      const float size = mode == BagMode::mean ? static_cast<float>(record[bag]) : 1;
      pass.to.at(row, column) += pass.from.at(bag, column) / size;
    }
  }
}

}  // namespace

cudaError_t bag_no_indices_launch(const EmbeddingBag& op, const View& dy,
                                  const std::int64_t* record, const EmbeddingBagGradients& grads,
                                  void* workspace, cudaStream_t stream) {
  // The kernel's work grows with the square of the number of indices.
  if (!is_plain(op, dy, op.mode) || op.indices.size() > 256) {
    return embedding_bag_backward(op, dy, record, grads, workspace, stream);
  }
  clear_gradient(op, dy, grads, workspace, stream);
  sum_from_first_use<<<op.indices.size(), warp_size, 0, stream>>>(Plain(op, dy, grads.weight),
                                                                  op.mode, record);
  return cudaGetLastError();
}

}  // namespace wf::kernels::known_bugs
