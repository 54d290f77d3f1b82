#include "kernels/p_norm.hpp"

#include "fuzz/targets/rows.hpp"
#include "kernels/known_bugs/p_norm/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

kernels::PNorm options(const Device& device) {
  const Attrs& attrs = device.attrs();
  return {.p = attrs.real("p", 2),
          .dim = attrs.has("dim") ? std::optional(attrs.integer("dim")) : std::nullopt,
          .keepdim = attrs.flag("keepdim", false),
          .reject_empty = attrs.word("on_empty", {"identity", "reject"}) == "reject"};
}

template <auto launch = kernels::p_norm_forward>
cudaError_t forward(Device& device) {
  const auto norm = options(device);
  const auto x = view(device.input("x"));
  const auto y = view(device.output("y"));
  void* const state = new_state(device, kernels::p_norm_state_bytes(norm, x, y));
  return launch(norm, x, y, state, device.stream());
}

template <auto launch = kernels::p_norm_backward>
cudaError_t backward(Device& device) {
  return launch(options(device), view(device.input("x")), saved_state(device),
                view(device.grad_output("y")), view(device.grad_input("x")), device.stream());
}

}  // namespace

WARPFUZZ_TARGET(p_norm, anything<generators::p_norm>, summed_by_warps<reference::p_norm>, forward<>,
                backward<>);

WARPFUZZ_VARIANT(p_norm, norm_empty_divide, forward<bugs::norm_empty_divide>, backward<>)
    .expects(Kind::host_crash);
WARPFUZZ_VARIANT(p_norm, norm_half_accumulator, forward<bugs::norm_half_accumulator>)
    .expects(Kind::output_mismatch);
WARPFUZZ_VARIANT(p_norm, norm_partial_warp, forward<bugs::norm_partial_warp>).expects(Kind::sync);
WARPFUZZ_VARIANT(p_norm, norm_zero_times_inf, forward<>, backward<bugs::norm_zero_times_inf>)
    .expects(Kind::gradient_mismatch);

}  // namespace wf
