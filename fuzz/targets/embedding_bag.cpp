#include "kernels/embedding_bag.hpp"

#include "fuzz/targets/common.hpp"
#include "kernels/known_bugs/embedding_bag/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

kernels::EmbeddingBag operands(Device& device) {
  using enum kernels::BagMode;
  const Attrs& attrs = device.attrs();
  const auto mode = attrs.word("mode", {"mean", "sum", "max"});
  kernels::EmbeddingBag op{
      .weight = view(device.input("weight")),
      .indices = view(device.input("indices")),
      .offsets = view(device.input("offsets")),
      .mode = mode == "mean" ? mean : (mode == "sum" ? sum : max),
      .include_last_offset = attrs.flag("include_last_offset", false),
      .scale_grad_by_freq = attrs.flag("scale_grad_by_freq", false),
  };
  if (attrs.has("padding_idx")) op.padding_idx = attrs.integer("padding_idx");
  if (device.has_input("per_sample_weights")) {
    op.per_sample_weights = view(device.input("per_sample_weights"));
  }
  return op;
}

template <auto launch = kernels::embedding_bag_forward>
cudaError_t forward(Device& device) {
  const kernels::EmbeddingBag op = operands(device);
  const auto& record = device.save("record", int64, {embedding_bag_record_size(op)});
  return launch(op, view(device.output("y")), record, device.status(), device.stream());
}

template <auto launch = kernels::embedding_bag_backward>
cudaError_t backward(Device& device) {
  const kernels::EmbeddingBag op = operands(device);
  kernels::EmbeddingBagGradients grads{view(device.grad_input("weight"))};
  if (op.per_sample_weights)
    grads.per_sample_weights = view(device.grad_input("per_sample_weights"));
  return launch(op, view(device.grad_output("y")), device.saved("record"), grads,
                device.workspace(embedding_bag_workspace_bytes(op)), device.stream());
}

}  // namespace

WARPFUZZ_TARGET(embedding_bag, anything<generators::embedding_bag>, reference::embedding_bag,
                forward<>, backward<>);

WARPFUZZ_VARIANT(embedding_bag, bag_equal_offsets, forward<bugs::bag_equal_offsets>, backward<>)
    .expects(Kind::output_mismatch);
WARPFUZZ_VARIANT(embedding_bag, bag_empty_mean, forward<bugs::bag_empty_mean>, backward<>)
    .expects(Kind::output_mismatch);
WARPFUZZ_VARIANT(embedding_bag, bag_bad_index_skipped, forward<bugs::bag_bad_index_skipped>,
                 backward<>)
    .expects(Kind::wrong_status);
WARPFUZZ_VARIANT(embedding_bag, bag_empty_max_backward, forward<>,
                 backward<bugs::bag_empty_max_backward>)
    .expects(Kind::out_of_bounds);
WARPFUZZ_VARIANT(embedding_bag, bag_no_indices_launch, forward<>,
                 backward<bugs::bag_no_indices_launch>)
    .expects(Kind::invalid_launch);
WARPFUZZ_VARIANT(embedding_bag, bag_plain_scatter, forward<>, backward<bugs::bag_plain_scatter>)
    .expects(Kind::race);
WARPFUZZ_VARIANT(embedding_bag, bag_padding_unwritten, forward<>,
                 backward<bugs::bag_padding_unwritten>)
    .expects(Kind::unwritten_output);

}  // namespace wf
