#include "kernels/varlen_attention.hpp"

#include <cmath>

#include "fuzz/targets/common.hpp"
#include "kernels/known_bugs/varlen_attention/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

kernels::VarlenAttention operands(Device& device) {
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
cudaError_t forward(Device& device) {
  const kernels::VarlenAttention op = operands(device);
  const auto bytes = static_cast<std::int64_t>(varlen_attention_statistics_bytes(op));
  return launch(op, view(device.output("y")), device.save("statistics", uint8, {bytes}).data(),
                device.status(), device.stream());
}

template <auto launch = kernels::varlen_attention_backward>
cudaError_t backward(Device& device) {
  const kernels::VarlenAttention op = operands(device);
  const kernels::AttentionGradients grads{
      view(device.grad_input("q")), view(device.grad_input("k")), view(device.grad_input("v"))};
  return launch(op, view(device.grad_output("y")), device.saved("statistics").data(), grads,
                device.workspace(varlen_attention_workspace_bytes(op)), device.stream());
}

}  // namespace

WARPFUZZ_TARGET(varlen_attention, anything<generators::varlen_attention>,
                reference::varlen_attention, forward<>, backward<>);

WARPFUZZ_VARIANT(varlen_attention, attention_no_keys_divide,
                 forward<bugs::attention_no_keys_divide>, backward<>)
    .expects(Kind::host_crash);
WARPFUZZ_VARIANT(varlen_attention, attention_no_queries_exit, forward<>,
                 backward<bugs::attention_no_queries_exit>)
    .expects(Kind::unwritten_output);

}  // namespace wf
