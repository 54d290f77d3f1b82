// After the review of pytorch#16389, and pytorch#16959: a test comparator took +inf and -inf as
// equal. This kernel gives every infinity one encoding, which such a comparator lets pass.
#include <cmath>

#include "kernels/common/dispatch.cuh"
#include "kernels/known_bugs/cat/bugs.hpp"
#include "kernels/known_bugs/each.cuh"

namespace wf::kernels::known_bugs {
namespace {

template <class T>
__global__ void unify_infinities(T* y, const __grid_constant__ Axes<1> axes) {
  if (thread_index() >= axes.count) return;
  T& value = y[axes.offsets(thread_index())[0]];
  if (isinf(static_cast<Compute<T>>(value))) value = static_cast<T>(INFINITY);
}

}  // namespace

cudaError_t cat_inf_sign(std::span<const View> xs, std::int64_t dim, const View& y,
                         cudaStream_t stream) {
  const cudaError_t error = cat_forward(xs, dim, y, stream);
  if (error != cudaSuccess || y.dtype > DType::float64) return error;
  return dispatch_floating(y.dtype, [&]<class T>(T) {
    return launch_each(unify_infinities<T>, y.size(), stream, y.as<T>(), collapse({y}));
  });
}

}  // namespace wf::kernels::known_bugs
