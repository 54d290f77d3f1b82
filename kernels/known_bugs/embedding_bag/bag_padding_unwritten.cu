// Unwritten output, after FBGEMM#5754. The thread of a padding index leaves early, so the gradient
// of its sample weight is never stored.
#include "kernels/known_bugs/embedding_bag/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void dot_unless_padding(Bags bags, Matrix<const float> weight, Matrix<const float> dy,
                                   std::int64_t width, Row<float> gradient) {
  const std::int64_t position = thread_index();
  if (position >= bags.indices.size) return;
  const std::int64_t row = bags.indices[position];
  if (row == bags.padding) return;

  const std::int64_t bag = bags.segments.holding(position);
  float dot = 0;
  for (std::int64_t column = 0; column < width; ++column) {
    dot += weight.at(row, column) * dy.at(bag, column);
  }
  gradient.data[position * gradient.step] = dot;
}

}  // namespace

cudaError_t bag_padding_unwritten(const EmbeddingBag& op, const View& dy,
                                  const std::int64_t* record, const EmbeddingBagGradients& grads,
                                  void* workspace, cudaStream_t stream) {
  if (!grads.per_sample_weights || dy.dtype != DType::float32 || dy.size() == 0) {
    return embedding_bag_backward(op, dy, record, grads, workspace, stream);
  }
  const cudaError_t error =
      embedding_bag_backward(op, dy, record, {grads.weight}, workspace, stream);
  if (error != cudaSuccess) return error;
  const View& gradient = *grads.per_sample_weights;
  return launch_each(dot_unless_padding, gradient.size(), stream, Bags(op),
                     Matrix<const float>(op.weight), Matrix<const float>(dy), dy.shape[1],
                     Row<float>{gradient.as<float>(), gradient.strides[0]});
}

}  // namespace wf::kernels::known_bugs
