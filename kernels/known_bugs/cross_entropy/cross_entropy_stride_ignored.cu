// Strides: backward takes the incoming gradient to be dense. That of a sum has stride 0, and only
// one element in memory.
// From flash-linear-attention#1139.
#include "kernels/known_bugs/cross_entropy/bugs.hpp"

namespace wf::kernels::known_bugs {

cudaError_t cross_entropy_stride_ignored(const CrossEntropy& options, const View& logits,
                                         const View& labels, const void* state, const View& dy,
                                         const View& dlogits, cudaStream_t stream) {
  View dense = dy;
  dense.strides[0] = 1;
  return cross_entropy_backward(options, logits, labels, state, dense, dlogits, stream);
}

}  // namespace wf::kernels::known_bugs
