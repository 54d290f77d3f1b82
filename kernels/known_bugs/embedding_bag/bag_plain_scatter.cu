// Duplicates without atomics, after Paddle#17662. Each position adds into its row with a plain load
// and store, though other positions may name the same row.
#include "kernels/known_bugs/embedding_bag/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void scatter_plainly(Plain pass) {
  const auto [position, column] = thread_element(pass.width);
  if (position >= pass.bags.indices.size) return;
  const std::int64_t row = pass.bags.indices[position];
  if (row == pass.bags.padding) return;
  pass.to.at(row, column) += pass.from.at(pass.bags.segments.holding(position), column);
}

}  // namespace

cudaError_t bag_plain_scatter(const EmbeddingBag& op, const View& dy, const std::int64_t* record,
                              const EmbeddingBagGradients& grads, void* workspace,
                              cudaStream_t stream) {
  if (!is_plain(op, dy, BagMode::sum)) {
    return embedding_bag_backward(op, dy, record, grads, workspace, stream);
  }
  clear_gradient(op, dy, grads, workspace, stream);
  return launch_each(scatter_plainly, op.indices.size() * dy.shape[1], stream,
                     Plain(op, dy, grads.weight));
}

}  // namespace wf::kernels::known_bugs
