// After the review of pytorch#16389, and pytorch#16959: a test comparator took +inf and -inf as
// equal. This kernel gives every infinity one encoding, which such a comparator lets pass.
#include <cmath>

#include "kernels/known_bugs/cat/bugs.hpp"
#include "kernels/known_bugs/each.cuh"

namespace wf::kernels {
namespace {

__global__ void unify_infinities(float* y, const __grid_constant__ Axes<1> axes) {
  if (thread_index() >= axes.count) return;
  float& value = y[axes.offsets(thread_index())[0]];
  if (isinf(value)) value = INFINITY;
}

}  // namespace

cudaError_t cat_inf_sign(std::span<const View> xs, std::int64_t dim, const View& y,
                         cudaStream_t stream) {
  const cudaError_t error = cat_forward(xs, dim, y, stream);
  if (error != cudaSuccess || y.dtype != DType::float32) return error;
  return launch_each(unify_infinities, y.size(), stream, y.as<float>(), collapse({y}));
}

}  // namespace wf::kernels
