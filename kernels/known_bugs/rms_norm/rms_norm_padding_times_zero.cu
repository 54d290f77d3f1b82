// Tail and padding: lanes past the end of a row read on, and multiply what they get by zero. That
// does not remove a NaN in the padding or in the next row.
// From vllm#936.
#include "kernels/known_bugs/rms_norm/warp_rows.cuh"

namespace wf::kernels::known_bugs {
namespace {

/// `last` is the last element of x, which keeps the reads inside its buffer.
__global__ void norm_by_whole_tiles(const __grid_constant__ WarpRows<float> all,
                                    const float* last) {
  const Row<const float> x = all.x(blockIdx.x);
  float squares = 0;
  for (std::int64_t tile = 0; tile < all.rows.width; tile += warp_size) {
    const std::int64_t i = tile + threadIdx.x;
    const float* const address = x.data + i;
    const float value = *(address < last ? address : last) * (i < all.rows.width ? 1.0F : 0.0F);
    squares += value * value;
  }
  all.finish(blockIdx.x, squares);
}

}  // namespace

cudaError_t rms_norm_padding_times_zero(double eps, const View& x, const View& weight,
                                        const View& y, void* state, cudaStream_t stream) {
  if (x.dtype != DType::float32 || x.size() == 0 || x.strides[x.rank - 1] != 1) {
    return rms_norm_forward(eps, x, weight, y, state, stream);
  }
  const float* last = x.as<float>();
  for (int axis = 0; axis < x.rank; ++axis) last += (x.shape[axis] - 1) * x.strides[axis];
  const WarpRows<float> all(eps, x, weight, y);
  norm_by_whole_tiles<<<all.rows.axes.count, warp_size, 0, stream>>>(all, last);
  return cudaGetLastError();
}

}  // namespace wf::kernels::known_bugs
