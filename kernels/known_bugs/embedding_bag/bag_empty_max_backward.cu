// pytorch#11740. The winner of an empty bag is row -1, and backward adds into it.
#include "kernels/known_bugs/embedding_bag/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void add_to_winners(Plain pass, const std::int64_t* winners) {
  const std::int64_t column = thread_index();
  if (column >= pass.width) return;
  for (std::int64_t bag = 0; bag < pass.bags.segments.count; ++bag) {
    const std::int64_t position = winners[bag * pass.width + column];
    const std::int64_t row = position < 0 ? -1 : pass.bags.indices[position];
    pass.to.at(row, column) += pass.from.at(bag, column);
  }
}

}  // namespace

cudaError_t bag_empty_max_backward(const EmbeddingBag& op, const View& dy,
                                   const std::int64_t* record, const EmbeddingBagGradients& grads,
                                   void* workspace, cudaStream_t stream) {
  if (!is_plain(op, dy, BagMode::max)) {
    return embedding_bag_backward(op, dy, record, grads, workspace, stream);
  }
  clear_gradient(op, dy, grads, workspace, stream);
  return launch_each(add_to_winners, dy.shape[1], stream, Plain(op, dy, grads.weight), record);
}

}  // namespace wf::kernels::known_bugs
