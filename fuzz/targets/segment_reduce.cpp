#include "kernels/segment_reduce.hpp"

#include "fuzz/targets/view.hpp"
#include "kernels/known_bugs/segment_reduce/bugs.hpp"
#include "warpfuzz/operators.hpp"
#include "warpfuzz/target.hpp"

namespace {

namespace kernels = wf::kernels;

wf::Case generate(wf::Draw& draw) {
  draw.within(wf::everything());
  return wf::generators::segment_reduce(draw);
}

kernels::SegmentReduce operands(wf::Device& device) {
  using enum kernels::SegmentMode;
  const auto mode = device.attrs().word("mode", {"sum", "mean", "max", "min"});
  kernels::SegmentReduce op{view(device.input("x")), view(device.input("offsets")), sum};
  if (mode == "mean") op.mode = mean;
  if (mode == "max") op.mode = max;
  if (mode == "min") op.mode = min;
  return op;
}

template <auto launch = kernels::segment_reduce_forward>
cudaError_t forward(wf::Device& device) {
  return launch(operands(device), view(device.output("y")), device.status(), device.stream());
}

cudaError_t backward(wf::Device& device) {
  return segment_reduce_backward(operands(device), view(device.output("y")),
                                 view(device.grad_output("y")), view(device.grad_input("x")),
                                 device.stream());
}

WARPFUZZ_TARGET(segment_reduce, generate, wf::reference::segment_reduce, forward<>, backward);

using enum wf::Kind;
WARPFUZZ_VARIANT(segment_reduce, segment_none_launch, forward<kernels::segment_none_launch>,
                 backward)
    .expects(invalid_launch);
WARPFUZZ_VARIANT(segment_reduce, segment_max_drops_nan, forward<kernels::segment_max_drops_nan>,
                 backward)
    .expects(output_mismatch);
WARPFUZZ_VARIANT(segment_reduce, segment_int32_offset, forward<kernels::segment_int32_offset>,
                 backward)
    .expects(out_of_bounds);

}  // namespace
