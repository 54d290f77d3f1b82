// Aliasing: backward computes its result over the caller's incoming gradient, and copies it out.
// From apex#1430.
#include "kernels/known_bugs/l2_normalize/bugs.hpp"

namespace wf::kernels::known_bugs {

cudaError_t normalize_gradient_in_place(const L2Normalize& options, const View& x, const View& dy,
                                        const View& dx, cudaStream_t stream) {
  if (x.size() == 0 || dy.data == dx.data || !dy.is_contiguous() || !dx.is_contiguous()) {
    return l2_normalize_backward(options, x, dy, dx, stream);
  }
  const cudaError_t error = l2_normalize_backward(options, x, dy, dy, stream);
  if (error != cudaSuccess) return error;
  return cudaMemcpyAsync(dx.data, dy.data, x.size() * size_of(x.dtype), cudaMemcpyDeviceToDevice,
                         stream);
}

}  // namespace wf::kernels::known_bugs
