// stack is cat, once every input has an axis of extent 1 at `dim`.
#include "kernels/stack.hpp"

#include <vector>

namespace wf::kernels {
namespace {

cudaError_t as_cat(decltype(cat_forward) launch, std::span<const View> parts, std::int64_t dim,
                   const View& whole, cudaStream_t stream) {
  const auto axis = axis_of(dim, whole.rank);
  if (!axis) return cudaErrorInvalidValue;

  std::vector<View> slices;
  slices.reserve(parts.size());
  for (const View& part : parts) {
    if (part.rank + 1 != whole.rank) return cudaErrorInvalidValue;
    slices.push_back(part.with_axis(*axis, 1));
  }
  return launch(slices, *axis, whole, stream);
}

}  // namespace

cudaError_t stack_forward(std::span<const View> xs, std::int64_t dim, const View& y,
                          cudaStream_t stream) {
  return as_cat(cat_forward, xs, dim, y, stream);
}

cudaError_t stack_backward(std::span<const View> dxs, std::int64_t dim, const View& dy,
                           cudaStream_t stream) {
  return as_cat(cat_backward, dxs, dim, dy, stream);
}

}  // namespace wf::kernels
