#include "kernels/softmax.hpp"

#include "fuzz/targets/rows.hpp"
#include "kernels/known_bugs/softmax/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

kernels::Softmax options(const Device& device) {
  return {.dim = device.attrs().integer("dim", -1), .log = device.attrs().flag("log", false)};
}

template <auto launch = kernels::softmax_forward>
cudaError_t forward(Device& device) {
  const auto x = view(device.input("x"));
  void* const state = new_state(device, kernels::softmax_state_bytes(options(device), x));
  return launch(options(device), x, view(device.output("y")), state, device.stream());
}

cudaError_t backward(Device& device) {
  return kernels::softmax_backward(options(device), view(device.input("x")), saved_state(device),
                                   view(device.grad_output("y")), view(device.grad_input("x")),
                                   device.stream());
}

}  // namespace

WARPFUZZ_TARGET(softmax, anything_or_in_place<generators::softmax>,
                summed_by_warps<reference::softmax>, forward<>, backward);

WARPFUZZ_VARIANT(softmax, softmax_masked_tile, forward<bugs::softmax_masked_tile>)
    .expects(Kind::output_mismatch);
WARPFUZZ_VARIANT(softmax, softmax_row_in_shared, forward<bugs::softmax_row_in_shared>)
    .expects(Kind::invalid_launch);
WARPFUZZ_VARIANT(softmax, softmax_scratch_reused, forward<bugs::softmax_scratch_reused>)
    .expects(Kind::race);

}  // namespace wf
