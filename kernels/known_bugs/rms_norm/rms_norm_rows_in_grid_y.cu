// Grid y above 65535: each row has a block along the grid's y axis, which is the short one.
// From llama.cpp#25103.
#include "kernels/known_bugs/rms_norm/warp_rows.cuh"

namespace wf::kernels::known_bugs {
namespace {

template <class T>
__global__ void norm_by_grid_y(const __grid_constant__ WarpRows<T> all) {
  const Row<const T> x = all.x(blockIdx.y);
  Compute<T> squares = 0;
  for (std::int64_t i = threadIdx.x; i < all.rows.width; i += warp_size) {
    const Compute<T> value = x.data[i * x.step];
    squares += value * value;
  }
  all.finish(blockIdx.y, squares);
}

}  // namespace

cudaError_t rms_norm_rows_in_grid_y(double eps, const View& x, const View& weight, const View& y,
                                    void* state, cudaStream_t stream) {
  if (x.size() == 0) return rms_norm_forward(eps, x, weight, y, state, stream);
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    const WarpRows<T> all(eps, x, weight, y);
    norm_by_grid_y<<<dim3(1, all.rows.axes.count), warp_size, 0, stream>>>(all);
    return cudaGetLastError();
  });
}

}  // namespace wf::kernels::known_bugs
