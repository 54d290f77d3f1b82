#include "kernels/layer_norm.hpp"

#include "kernels/common/standardize.cuh"

namespace wf::kernels {

using LayerNorm = Standardize</*centered=*/true>;

std::size_t layer_norm_state_bytes(const View& x) { return LayerNorm::state_bytes(x); }

std::size_t layer_norm_workspace_bytes(const View& x) { return LayerNorm::workspace_bytes(x); }

cudaError_t layer_norm_forward(double eps, const View& x, const View& weight, const View& bias,
                               const View& y, void* state, cudaStream_t stream) {
  return LayerNorm::forward(eps, x, {weight, bias}, y, state, stream);
}

cudaError_t layer_norm_backward(const View& x, const View& weight, const void* state,
                                const View& dy, const View& dx, const View& dweight,
                                const View& dbias, void* workspace, cudaStream_t stream) {
  return LayerNorm::backward(x, weight, state, dy, dx, {dweight, dbias}, workspace, stream);
}

}  // namespace wf::kernels
