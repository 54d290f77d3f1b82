#include "kernels/embedding_bag.hpp"

#include "fuzz/targets/view.hpp"
#include "kernels/known_bugs/embedding_bag/bugs.hpp"
#include "warpfuzz/operators.hpp"
#include "warpfuzz/target.hpp"

namespace {

namespace kernels = wf::kernels;

wf::Case generate(wf::Draw& draw) {
  draw.within(wf::everything());
  return wf::generators::embedding_bag(draw);
}

kernels::EmbeddingBag operands(wf::Device& device) {
  using enum kernels::BagMode;
  const wf::Attrs& attrs = device.attrs();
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
cudaError_t forward(wf::Device& device) {
  const kernels::EmbeddingBag op = operands(device);
  const auto& record = device.save("record", wf::int64, {embedding_bag_record_size(op)});
  return launch(op, view(device.output("y")), record, device.status(), device.stream());
}

template <auto launch = kernels::embedding_bag_backward>
cudaError_t backward(wf::Device& device) {
  const kernels::EmbeddingBag op = operands(device);
  kernels::EmbeddingBagGradients grads{view(device.grad_input("weight"))};
  if (op.per_sample_weights)
    grads.per_sample_weights = view(device.grad_input("per_sample_weights"));
  return launch(op, view(device.grad_output("y")), device.saved("record"), grads,
                device.workspace(embedding_bag_workspace_bytes(op)), device.stream());
}

WARPFUZZ_TARGET(embedding_bag, generate, wf::reference::embedding_bag, forward<>, backward<>);

using enum wf::Kind;
WARPFUZZ_VARIANT(embedding_bag, bag_equal_offsets, forward<kernels::bag_equal_offsets>, backward<>)
    .expects(output_mismatch);
WARPFUZZ_VARIANT(embedding_bag, bag_empty_mean, forward<kernels::bag_empty_mean>, backward<>)
    .expects(output_mismatch);
WARPFUZZ_VARIANT(embedding_bag, bag_bad_index_skipped, forward<kernels::bag_bad_index_skipped>,
                 backward<>)
    .expects(wrong_status);
WARPFUZZ_VARIANT(embedding_bag, bag_empty_max_backward, forward<>,
                 backward<kernels::bag_empty_max_backward>)
    .expects(out_of_bounds);
WARPFUZZ_VARIANT(embedding_bag, bag_no_indices_launch, forward<>,
                 backward<kernels::bag_no_indices_launch>)
    .expects(invalid_launch);
WARPFUZZ_VARIANT(embedding_bag, bag_plain_scatter, forward<>, backward<kernels::bag_plain_scatter>)
    .expects(race);
WARPFUZZ_VARIANT(embedding_bag, bag_padding_unwritten, forward<>,
                 backward<kernels::bag_padding_unwritten>)
    .expects(unwritten_output);

}  // namespace
