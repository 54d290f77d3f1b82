#include "kernels/l2_normalize.hpp"

#include "kernels/common/team.cuh"

namespace wf::kernels {
namespace {

template <class T, int N>
__device__ Compute<T> load_norm(const Team<T, N>& team, const KeptRow<T>& x_row) {
  Compute<T> squares = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = x_row.load(piece);
    squares += fold<T>(Sum{}, [&](int k) { return x[k] * x[k]; });
  }
  return sqrt(team.reduce(squares, Sum{}));
}

/// The operands are x and y.
template <class T>
__global__ void __launch_bounds__(max_block_threads)
    normalize_rows(const __grid_constant__ Rows<2> rows, Compute<T> eps) {
  const Team<T, 2> team(rows);
  const KeptRow<T> x_row(team.input(0), rows, 0);
  const auto scale = 1 / Max{}(load_norm(team, x_row), eps);
  for (const Piece piece : team.pieces()) {
    const auto x = x_row.again(piece);
    team.output(1).store(piece, tabulate<T>([&](int k) { return x[k] * scale; }));
  }
}

/// The operands are x, dy and dx. With g = dy / max(norm, eps), dx = g - y (g . y), and the second
/// term is absent where eps is the divisor. Scaling comes first, as x . dy may well overflow.
template <class T>
__global__ void __launch_bounds__(max_block_threads)
    normalize_rows_backward(const __grid_constant__ Rows<3> rows, Compute<T> eps) {
  const Team<T, 3> team(rows);
  const KeptRow<T> x_row(team.input(0), rows, 0);
  const KeptRow<T> dy_row(team.input(1), rows, 1);
  const auto norm = load_norm(team, x_row);
  const auto scale = 1 / Max{}(norm, eps);

  Compute<T> along_y = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = x_row.again(piece);
    const auto dy = dy_row.load(piece);
    along_y += fold<T>(Sum{}, [&](int k) { return dy[k] * (x[k] * scale * scale); });
  }
  along_y = team.reduce(along_y, Sum{});
  const auto along_x = norm > eps ? along_y * scale : 0;

  for (const Piece piece : team.pieces()) {
    const auto x = x_row.again(piece);
    const auto dy = dy_row.again(piece);
    team.output(2).store(piece, tabulate<T>([&](int k) { return dy[k] * scale - x[k] * along_x; }));
  }
}

}  // namespace

cudaError_t l2_normalize_forward(const L2Normalize& options, const View& x, const View& y,
                                 cudaStream_t stream) {
  const auto axis = row_axis(options.dim, x);
  if (!axis || !alike(x, y)) return cudaErrorInvalidValue;
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    if (x.size() == 0) return cudaSuccess;
    const auto rows = plan_rows({x, y}, *axis, {pack_bytes});
    return launch_rows(normalize_rows<T>, stream, rows, options.eps);
  });
}

cudaError_t l2_normalize_backward(const L2Normalize& options, const View& x, const View& dy,
                                  const View& dx, cudaStream_t stream) {
  const auto axis = row_axis(options.dim, x);
  if (!axis || !alike(x, dy) || !alike(x, dx)) return cudaErrorInvalidValue;
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    if (x.size() == 0) return cudaSuccess;
    const auto rows = plan_rows({x, dy, dx}, *axis, {2 * pack_bytes});
    return launch_rows(normalize_rows_backward<T>, stream, rows, options.eps);
  });
}

}  // namespace wf::kernels
