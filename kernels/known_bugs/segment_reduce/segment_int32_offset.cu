// 32-bit index overflow, after pytorch#188467. An element's offset is an int, which wraps at 2^31.
#include "kernels/known_bugs/segment_reduce/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void sum_with_int_offsets(PlainSegments in) {
  const auto [segment, column] = thread_element(in.width);
  if (segment >= in.segments.count) return;
  float total = 0;
  for (auto [row, end] = in.rows(segment); row < end; ++row) {
    const int offset = row * in.x.pitch + column * in.x.step;
    total += in.x.data[offset];
  }
  in.y.at(segment, column) = total;
}

}  // namespace

cudaError_t segment_int32_offset(const SegmentReduce& op, const View& y, int* status,
                                 cudaStream_t stream) {
  if (!is_plain(op, y, SegmentMode::sum) || y.size() == 0)
    return segment_reduce_forward(op, y, status, stream);
  return launch_each(sum_with_int_offsets, y.size(), stream, PlainSegments(op, y, status));
}

}  // namespace wf::kernels::known_bugs
