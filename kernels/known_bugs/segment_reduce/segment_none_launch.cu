// Zero-size launch, after FBGEMM#3750. The grid has a block for each segment, and there may be
// none.
#include "kernels/known_bugs/segment_reduce/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void sum_block_per_segment(PlainSegments in) {
  const Range rows = in.rows(blockIdx.x);
  for (std::int64_t column = threadIdx.x; column < in.width; column += blockDim.x) {
    float total = 0;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) total += in.x.at(row, column);
    in.y.at(blockIdx.x, column) = total;
  }
}

}  // namespace

cudaError_t segment_none_launch(const SegmentReduce& op, const View& y, int* status,
                                cudaStream_t stream) {
  if (!is_plain(op, y, SegmentMode::sum)) return segment_reduce_forward(op, y, status, stream);
  sum_block_per_segment<<<y.shape[0], warp_size, 0, stream>>>(PlainSegments(op, y, status));
  return cudaGetLastError();
}

}  // namespace wf::kernels::known_bugs
