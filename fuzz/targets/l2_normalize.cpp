#include "kernels/l2_normalize.hpp"

#include "fuzz/targets/rows.hpp"
#include "kernels/known_bugs/l2_normalize/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

kernels::L2Normalize options(const Device& device) {
  return {.dim = device.attrs().integer("dim", 1), .eps = device.attrs().real("eps", 1e-12)};
}

template <auto launch = kernels::l2_normalize_forward>
cudaError_t forward(Device& device) {
  return launch(options(device), view(device.input("x")), view(device.output("y")),
                device.stream());
}

template <auto launch = kernels::l2_normalize_backward>
cudaError_t backward(Device& device) {
  return launch(options(device), view(device.input("x")), view(device.grad_output("y")),
                view(device.grad_input("x")), device.stream());
}

}  // namespace

WARPFUZZ_TARGET(l2_normalize, anything_or_in_place<generators::l2_normalize>,
                summed_by_warps<reference::l2_normalize>, forward<>, backward<>);

WARPFUZZ_VARIANT(l2_normalize, normalize_zero_gradient, forward<>,
                 backward<bugs::normalize_zero_gradient>)
    .expects(Kind::gradient_mismatch);
WARPFUZZ_VARIANT(l2_normalize, normalize_zero_skipped, forward<bugs::normalize_zero_skipped>,
                 backward<>)
    .expects(Kind::unwritten_output);
WARPFUZZ_VARIANT(l2_normalize, normalize_gradient_in_place, forward<>,
                 backward<bugs::normalize_gradient_in_place>)
    .expects(Kind::input_modified);

}  // namespace wf
