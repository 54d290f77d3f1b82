// Missing barrier: the sum goes into scratch from which a slower warp has yet to read the maximum.
// From llama.cpp#5853.
#include "kernels/common/rows.cuh"
#include "kernels/known_bugs/softmax/bugs.hpp"

namespace wf::kernels::known_bugs {
namespace {

constexpr int threads = 2 * warp_size;

template <class Op>
__device__ float reduce_two_warps(float value, Op op, float* scratch) {
  value = warp_reduce(value, op);
  if (threadIdx.x % warp_size == 0) scratch[threadIdx.x / warp_size] = value;
  __syncthreads();
  return op(scratch[0], scratch[1]);
}

__global__ void softmax_by_two_warps(const __grid_constant__ Rows<2> rows) {
  __shared__ float scratch[2];
  const auto at = rows.axes.offsets(blockIdx.x);
  const bool inside = threadIdx.x < rows.width;
  const float* const row = static_cast<const float*>(rows.data[0]) + at[0];
  const float x = inside ? row[threadIdx.x * rows.steps[0]] : -INFINITY;
  const float e = expf(x - reduce_two_warps(x, Max{}, scratch));
  const float sum = reduce_two_warps(e, Sum{}, scratch);
  if (inside) static_cast<float*>(rows.data[1])[at[1] + threadIdx.x * rows.steps[1]] = e / sum;
}

}  // namespace

cudaError_t softmax_scratch_reused(const Softmax& options, const View& x, const View& y,
                                   void* state, cudaStream_t stream) {
  const auto axis = row_axis(options.dim, x);
  if (axis && x.dtype == DType::float32 && !options.log) {
    if (auto rows = plan_rows({x, y}, *axis); rows.width > warp_size && rows.width <= threads) {
      rows.grid = {dim3(rows.axes.count), threads};
      return launch_rows(softmax_by_two_warps, stream, rows);
    }
  }
  return softmax_forward(options, x, y, state, stream);
}

}  // namespace wf::kernels::known_bugs
