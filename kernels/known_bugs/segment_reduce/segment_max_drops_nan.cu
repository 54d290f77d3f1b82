// NaN in a maximum, after onnxruntime#19984. A comparison with NaN is false, so the NaN is dropped.
#include <cmath>

#include "kernels/known_bugs/segment_reduce/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void max_by_comparison(PlainSegments in) {
  const auto [segment, column] = thread_element(in.width);
  if (segment >= in.segments.count) return;
  const Range rows = in.rows(segment);
  float best = rows.size() > 0 ? -INFINITY : 0;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    if (in.x.at(row, column) > best) best = in.x.at(row, column);
  }
  in.y.at(segment, column) = best;
}

}  // namespace

cudaError_t segment_max_drops_nan(const SegmentReduce& op, const View& y, int* status,
                                  cudaStream_t stream) {
  if (!is_plain(op, y, SegmentMode::max) || y.size() == 0)
    return segment_reduce_forward(op, y, status, stream);
  return launch_each(max_by_comparison, y.size(), stream, PlainSegments(op, y, status));
}

}  // namespace wf::kernels::known_bugs
