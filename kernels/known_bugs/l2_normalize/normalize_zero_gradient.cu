// Backward divides by the norm and its cube, unguarded, which is 0 / 0 at a zero vector.
// From pytorch#9594.
#include "kernels/common/team.cuh"
#include "kernels/known_bugs/l2_normalize/bugs.hpp"

namespace wf::kernels::known_bugs {
namespace {

template <class T>
__global__ void unguarded_gradient(const __grid_constant__ Rows<3> rows) {
  const Team<T, 3> team(rows);
  Compute<T> squares = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    squares += fold<T>(Sum{}, [&](int k) { return x[k] * x[k]; });
  }
  const auto norm = sqrt(team.reduce(squares, Sum{}));

  Compute<T> dot = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    const auto dy = team.input(1).load(piece);
    dot += fold<T>(Sum{}, [&](int k) { return (x[k] / norm) * (dy[k] / norm); });
  }
  const auto dot_over_cube = team.reduce(dot, Sum{}) / norm;

  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    const auto dy = team.input(1).load(piece);
    const auto dx = tabulate<T>([&](int k) { return dy[k] / norm - x[k] * dot_over_cube; });
    team.output(2).store(piece, dx);
  }
}

}  // namespace

cudaError_t normalize_zero_gradient(const L2Normalize& options, const View& x, const View& dy,
                                    const View& dx, cudaStream_t stream) {
  const auto axis = row_axis(options.dim, x);
  if (!axis || x.size() == 0) return l2_normalize_backward(options, x, dy, dx, stream);
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    return launch_rows(unguarded_gradient<T>, stream, plan_rows({x, dy, dx}, *axis));
  });
}

}  // namespace wf::kernels::known_bugs
