// Misaligned vector access: the launcher checks that the width suits float4, but not the address.
// From pytorch#56325.
#include "kernels/known_bugs/rms_norm/warp_rows.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void norm_by_float4(const __grid_constant__ WarpRows<float> all) {
  const auto* const x = reinterpret_cast<const float4*>(all.x(blockIdx.x).data);
  float squares = 0;
  for (std::int64_t i = threadIdx.x; i < all.rows.width / 4; i += warp_size) {
    const float4 v = x[i];
    squares += (v.x * v.x + v.y * v.y) + (v.z * v.z + v.w * v.w);
  }
  all.finish(blockIdx.x, squares);
}

}  // namespace

cudaError_t rms_norm_unaligned_vector(double eps, const View& x, const View& weight, const View& y,
                                      void* state, cudaStream_t stream) {
  if (x.dtype != DType::float32 || x.size() == 0 || !x.is_contiguous() || weight.size() % 4 != 0) {
    return rms_norm_forward(eps, x, weight, y, state, stream);
  }
  const WarpRows<float> all(eps, x, weight, y);
  norm_by_float4<<<all.rows.axes.count, warp_size, 0, stream>>>(all);
  return cudaGetLastError();
}

}  // namespace wf::kernels::known_bugs
