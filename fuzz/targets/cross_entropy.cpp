#include "kernels/cross_entropy.hpp"

#include "fuzz/targets/rows.hpp"
#include "kernels/known_bugs/cross_entropy/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

kernels::CrossEntropy options(const Device& device) {
  using enum kernels::CrossEntropy::Reduction;
  const auto reduction = device.attrs().word("reduction", {"mean", "sum", "none"});
  return {.reduction = reduction == "mean"  ? mean
                       : reduction == "sum" ? sum
                                            : none,
          .ignore_index = device.attrs().integer("ignore_index", -100)};
}

cudaError_t forward(Device& device) {
  const auto logits = view(device.input("logits"));
  void* const state = new_state(device, kernels::cross_entropy_state_bytes(logits));
  return kernels::cross_entropy_forward(options(device), logits, view(device.input("labels")),
                                        view(device.output("y")), state, device.status(),
                                        device.stream());
}

template <auto launch = kernels::cross_entropy_backward>
cudaError_t backward(Device& device) {
  return launch(options(device), view(device.input("logits")), view(device.input("labels")),
                saved_state(device), view(device.grad_output("y")),
                view(device.grad_input("logits")), device.stream());
}

}  // namespace

WARPFUZZ_TARGET(cross_entropy, anything<generators::cross_entropy>,
                summed_by_warps<reference::cross_entropy>, forward, backward<>);

WARPFUZZ_VARIANT(cross_entropy, cross_entropy_stride_ignored, forward,
                 backward<bugs::cross_entropy_stride_ignored>)
    .expects(Kind::out_of_bounds);

}  // namespace wf
