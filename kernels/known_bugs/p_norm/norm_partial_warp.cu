// Shuffle mask: a short row gets a block of as many threads, and shuffles as if it had all 32.
// From flashinfer#3880.
#include "kernels/known_bugs/p_norm/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void norm_by_thread(const __grid_constant__ Rows<2> rows) {
  const auto at = rows.axes.offsets(blockIdx.x);
  const float x = static_cast<const float*>(rows.data[0])[at[0] + threadIdx.x * rows.steps[0]];
  float sum = x * x;
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(all_lanes, sum, distance);
  }
  if (threadIdx.x == 0) static_cast<float*>(rows.data[1])[at[1]] = sqrtf(sum);
}

}  // namespace

cudaError_t norm_partial_warp(const PNorm& options, const View& x, const View& y, void* state,
                              cudaStream_t stream) {
  if (is_plain(options, x, DType::float32) && options.p == 2) {
    if (auto rows = plain_rows(options, x, y); rows.width <= warp_size) {
      rows.grid = {dim3(rows.axes.count), static_cast<int>(rows.width)};
      return launch_rows(norm_by_thread, stream, rows);
    }
  }
  return p_norm_forward(options, x, y, state, stream);
}

}  // namespace wf::kernels::known_bugs
