#include "kernels/rms_norm.hpp"

#include "kernels/common/standardize.cuh"

namespace wf::kernels {

using RmsNorm = Standardize</*centered=*/false>;

std::size_t rms_norm_state_bytes(const View& x) { return RmsNorm::state_bytes(x); }

std::size_t rms_norm_workspace_bytes(const View& x) { return RmsNorm::workspace_bytes(x); }

cudaError_t rms_norm_forward(double eps, const View& x, const View& weight, const View& y,
                             void* state, cudaStream_t stream) {
  return RmsNorm::forward(eps, x, {weight}, y, state, stream);
}

cudaError_t rms_norm_backward(const View& x, const View& weight, const void* state, const View& dy,
                              const View& dx, const View& dweight, void* workspace,
                              cudaStream_t stream) {
  return RmsNorm::backward(x, weight, state, dy, dx, {dweight}, workspace, stream);
}

}  // namespace wf::kernels
