#include "kernels/varlen_attention.hpp"

#include <cmath>

#include "fuzz/targets/view.hpp"
#include "kernels/known_bugs/varlen_attention/bugs.hpp"
#include "warpfuzz/operators.hpp"
#include "warpfuzz/target.hpp"

namespace {

namespace kernels = wf::kernels;

wf::Case generate(wf::Draw& draw) {
  draw.within(wf::everything());
  return wf::generators::varlen_attention(draw);
}

kernels::VarlenAttention operands(wf::Device& device) {
  const auto width = static_cast<double>(device.input("q").extent(-1));
  return {.q = view(device.input("q")),
          .k = view(device.input("k")),
          .v = view(device.input("v")),
          .q_offsets = view(device.input("q_offsets")),
          .k_offsets = view(device.input("k_offsets")),
          .causal = device.attrs().flag("causal", false),
          .scale = device.attrs().real("scale", 1 / std::sqrt(width))};
}

template <auto launch = kernels::varlen_attention_forward>
cudaError_t forward(wf::Device& device) {
  const kernels::VarlenAttention op = operands(device);
  const auto bytes = static_cast<std::int64_t>(varlen_attention_statistics_bytes(op));
  return launch(op, view(device.output("y")), device.save("statistics", wf::uint8, {bytes}).data(),
                device.status(), device.stream());
}

template <auto launch = kernels::varlen_attention_backward>
cudaError_t backward(wf::Device& device) {
  const kernels::VarlenAttention op = operands(device);
  const kernels::AttentionGradients grads{
      view(device.grad_input("q")), view(device.grad_input("k")), view(device.grad_input("v"))};
  return launch(op, view(device.grad_output("y")), device.saved("statistics").data(), grads,
                device.workspace(varlen_attention_workspace_bytes(op)), device.stream());
}

WARPFUZZ_TARGET(varlen_attention, generate, wf::reference::varlen_attention, forward<>, backward<>);

using enum wf::Kind;
WARPFUZZ_VARIANT(varlen_attention, attention_no_keys_divide,
                 forward<kernels::attention_no_keys_divide>, backward<>)
    .expects(host_crash);
WARPFUZZ_VARIANT(varlen_attention, attention_no_queries_exit, forward<>,
                 backward<kernels::attention_no_queries_exit>)
    .expects(unwritten_output);

}  // namespace
