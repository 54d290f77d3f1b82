#include "kernels/layer_norm.hpp"

#include "fuzz/targets/rows.hpp"
#include "kernels/known_bugs/layer_norm/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

template <auto launch = kernels::layer_norm_forward>
cudaError_t forward(Device& device) {
  const auto x = view(device.input("x"));
  void* const state = new_state(device, kernels::layer_norm_state_bytes(x));
  return launch(device.attrs().real("eps", 1e-5), x, view(device.input("weight")),
                view(device.input("bias")), view(device.output("y")), state, device.stream());
}

cudaError_t backward(Device& device) {
  const auto x = view(device.input("x"));
  void* const workspace = device.workspace(kernels::layer_norm_workspace_bytes(x));
  return kernels::layer_norm_backward(x, view(device.input("weight")), saved_state(device),
                                      view(device.grad_output("y")), view(device.grad_input("x")),
                                      view(device.grad_input("weight")),
                                      view(device.grad_input("bias")), workspace, device.stream());
}

}  // namespace

WARPFUZZ_TARGET(layer_norm, anything_or_in_place<generators::layer_norm>,
                summed_by_warps<reference::layer_norm>, forward<>, backward);

WARPFUZZ_VARIANT(layer_norm, layer_norm_moment_difference,
                 forward<bugs::layer_norm_moment_difference>)
    .expects(Kind::output_mismatch);

}  // namespace wf
