#include "kernels/segment_reduce.hpp"

#include "fuzz/targets/common.hpp"
#include "kernels/known_bugs/segment_reduce/bugs.hpp"

namespace wf {
namespace {

namespace bugs = kernels::known_bugs;

kernels::SegmentReduce operands(Device& device) {
  using enum kernels::SegmentMode;
  const auto mode = device.attrs().word("mode", {"sum", "mean", "max", "min"});
  kernels::SegmentReduce op{view(device.input("x")), view(device.input("offsets")), sum};
  if (mode == "mean") op.mode = mean;
  if (mode == "max") op.mode = max;
  if (mode == "min") op.mode = min;
  return op;
}

template <auto launch = kernels::segment_reduce_forward>
cudaError_t forward(Device& device) {
  return launch(operands(device), view(device.output("y")), device.status(), device.stream());
}

cudaError_t backward(Device& device) {
  return segment_reduce_backward(operands(device), view(device.output("y")),
                                 view(device.grad_output("y")), view(device.grad_input("x")),
                                 device.stream());
}

}  // namespace

WARPFUZZ_TARGET(segment_reduce, anything<generators::segment_reduce>, reference::segment_reduce,
                forward<>, backward);

WARPFUZZ_VARIANT(segment_reduce, segment_none_launch, forward<bugs::segment_none_launch>, backward)
    .expects(Kind::invalid_launch);
WARPFUZZ_VARIANT(segment_reduce, segment_max_drops_nan, forward<bugs::segment_max_drops_nan>,
                 backward)
    .expects(Kind::output_mismatch);
WARPFUZZ_VARIANT(segment_reduce, segment_int32_offset, forward<bugs::segment_int32_offset>,
                 backward)
    .expects(Kind::out_of_bounds);

}  // namespace wf
