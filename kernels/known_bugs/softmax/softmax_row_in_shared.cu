// Too much shared memory: the launcher asks for a whole row of it, however long that is.
// From pytorch#34083.
#include "kernels/common/rows.cuh"
#include "kernels/known_bugs/softmax/bugs.hpp"

namespace wf::kernels::known_bugs {
namespace {

constexpr int threads = 128;

template <class T, class C = Compute<T>>
__global__ void softmax_in_shared(const __grid_constant__ Rows<2> rows, bool is_log) {
  extern __shared__ uint4 memory[];
  C* const row = reinterpret_cast<C*>(memory);
  const auto at = rows.axes.offsets(blockIdx.x);
  C max = -INFINITY;
  for (int i = threadIdx.x; i < rows.width; i += threads) {
    row[i] = static_cast<const T*>(rows.data[0])[at[0] + i * rows.steps[0]];
    max = Max{}(max, row[i]);
  }
  max = block_reduce(max, Max{});
  C sum = 0;
  for (int i = threadIdx.x; i < rows.width; i += threads) sum += exp(row[i] - max);
  sum = block_reduce(sum, Sum{});
  for (int i = threadIdx.x; i < rows.width; i += threads) {
    static_cast<T*>(rows.data[1])[at[1] + i * rows.steps[1]] =
        is_log ? row[i] - max - log(sum) : exp(row[i] - max) / sum;
  }
}

}  // namespace

cudaError_t softmax_row_in_shared(const Softmax& options, const View& x, const View& y, void* state,
                                  cudaStream_t stream) {
  const auto axis = row_axis(options.dim, x);
  if (!axis || x.size() == 0 || row_width(x, *axis) < threads) {
    return softmax_forward(options, x, y, state, stream);
  }
  const auto rows = plan_rows({x, y}, *axis);
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    const std::size_t bytes = rows.width * sizeof(Compute<T>);
    softmax_in_shared<T><<<rows.axes.count, threads, bytes, stream>>>(rows, options.log);
    return cudaGetLastError();
  });
}

}  // namespace wf::kernels::known_bugs
