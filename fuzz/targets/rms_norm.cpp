#include "kernels/rms_norm.hpp"

#include "fuzz/targets/rows.hpp"
#include "kernels/known_bugs/rms_norm/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

template <auto launch = kernels::rms_norm_forward>
cudaError_t forward(Device& device) {
  const auto x = view(device.input("x"));
  const double eps =
      device.attrs().real("eps", x.dtype == kernels::DType::float64 ? 0x1p-52 : 0x1p-23);
  void* const state = new_state(device, kernels::rms_norm_state_bytes(x));
  return launch(eps, x, view(device.input("weight")), view(device.output("y")), state,
                device.stream());
}

cudaError_t backward(Device& device) {
  const auto x = view(device.input("x"));
  void* const workspace = device.workspace(kernels::rms_norm_workspace_bytes(x));
  return kernels::rms_norm_backward(x, view(device.input("weight")), saved_state(device),
                                    view(device.grad_output("y")), view(device.grad_input("x")),
                                    view(device.grad_input("weight")), workspace, device.stream());
}

}  // namespace

WARPFUZZ_TARGET(rms_norm, anything_or_in_place<generators::rms_norm>,
                summed_by_warps<reference::rms_norm>, forward<>, backward);

WARPFUZZ_VARIANT(rms_norm, rms_norm_padding_times_zero, forward<bugs::rms_norm_padding_times_zero>)
    .expects(Kind::output_mismatch);
WARPFUZZ_VARIANT(rms_norm, rms_norm_rows_in_grid_y, forward<bugs::rms_norm_rows_in_grid_y>)
    .expects(Kind::invalid_launch);
WARPFUZZ_VARIANT(rms_norm, rms_norm_unaligned_vector, forward<bugs::rms_norm_unaligned_vector>)
    .expects(Kind::misaligned);

}  // namespace wf
