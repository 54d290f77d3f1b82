// Forward avoids 0 / 0 by skipping zero rows, and leaves their output as it was.
// From pytorch#9594.
#include "kernels/common/team.cuh"
#include "kernels/known_bugs/l2_normalize/bugs.hpp"

namespace wf::kernels::known_bugs {
namespace {

template <class T>
__global__ void normalize_unless_zero(const __grid_constant__ Rows<2> rows, Compute<T> eps) {
  const Team<T, 2> team(rows);
  Compute<T> sum = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    sum += fold<T>(Sum{}, [&](int k) { return x[k] * x[k]; });
  }
  sum = team.reduce(sum, Sum{});
  if (sum == 0) return;

  const auto divisor = Max{}(sqrt(sum), eps);
  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    team.output(1).store(piece, tabulate<T>([&](int k) { return x[k] / divisor; }));
  }
}

}  // namespace

cudaError_t normalize_zero_skipped(const L2Normalize& options, const View& x, const View& y,
                                   cudaStream_t stream) {
  const auto axis = row_axis(options.dim, x);
  if (!axis || x.size() == 0) return l2_normalize_forward(options, x, y, stream);
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    return launch_rows(normalize_unless_zero<T>, stream, plan_rows({x, y}, *axis), options.eps);
  });
}

}  // namespace wf::kernels::known_bugs
