#include "kernels/softmax.hpp"

#include "kernels/common/online_softmax.cuh"

namespace wf::kernels {
namespace {

/// The operands are x and y.
template <class T>
__global__ void __launch_bounds__(max_block_threads, 1)
    softmax_rows(const __grid_constant__ Rows<2> rows, bool is_log, Exponentials<T>* saved) {
  const Team<T, 2> team(rows);
  const KeptRow<T> x_row(team.input(0), rows, 0, -INFINITY);
  Exponentials<T> row;
  for (const Piece piece : team.pieces()) row.add(x_row.load(piece));
  row.reduce(team);
  if (team.leads()) saved[team.index()] = row;

  const auto normalizer = is_log ? log(row.sum) : 1 / row.sum;
  for (const Piece piece : team.pieces()) {
    const auto x = x_row.again(piece);
    team.output(1).store(
        piece, is_log ? tabulate<T>([&](int k) { return (x[k] - row.max) - normalizer; })
                      : tabulate<T>([&](int k) { return exp(x[k] - row.max) * normalizer; }));
  }
}

/// The operands are x, dy and dx. With p the probabilities, dx = g - p sum(g), where g is dy for
/// the logarithm and p dy otherwise. Terms are scaled before they are added, lest the sum overflow.
template <class T>
__global__ void __launch_bounds__(max_block_threads, 1)
    softmax_rows_backward(const __grid_constant__ Rows<3> rows, bool is_log,
                          const Exponentials<T>* saved) {
  const Team<T, 3> team(rows);
  const KeptRow<T> x_row(team.input(0), rows, 0, -INFINITY);
  const KeptRow<T> dy_row(team.input(1), rows, 1);
  const auto row = team.has_row() ? saved[team.index()] : Exponentials<T>{};
  const auto scale = 1 / row.sum;

  Compute<T> total = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = x_row.load(piece);
    const auto dy = dy_row.load(piece);
    total += is_log ? fold<T>(Sum{}, [&](int k) { return dy[k]; }) : fold<T>(Sum{}, [&](int k) {
      return exp(x[k] - row.max) * scale * (dy[k] * scale);
    });
  }
  const auto shift = team.reduce(total, Sum{}) * (is_log ? scale : 1);

  for (const Piece piece : team.pieces()) {
    const auto x = x_row.again(piece);
    const auto dy = dy_row.again(piece);
    const auto dx = tabulate<T>([&](int k) {
      const auto e = exp(x[k] - row.max);
      return (is_log ? dy[k] : e * (dy[k] * scale)) - e * shift;
    });
    team.output(2).store(piece, dx);
  }
}

}  // namespace

std::size_t softmax_state_bytes(const Softmax& options, const View& x) {
  const auto axis = row_axis(options.dim, x);
  if (!axis || x.size() == 0) return 0;
  return x.size() / row_width(x, *axis) * 2 * compute_size(x.dtype);
}

cudaError_t softmax_forward(const Softmax& options, const View& x, const View& y, void* state,
                            cudaStream_t stream) {
  const auto axis = row_axis(options.dim, x);
  if (!axis || !alike(x, y)) return cudaErrorInvalidValue;
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    if (x.size() == 0) return cudaSuccess;
    return launch_rows(softmax_rows<T>, stream, plan_rows({x, y}, *axis, {pack_bytes}), options.log,
                       static_cast<Exponentials<T>*>(state));
  });
}

cudaError_t softmax_backward(const Softmax& options, const View& x, const void* state,
                             const View& dy, const View& dx, cudaStream_t stream) {
  const auto axis = row_axis(options.dim, x);
  if (!axis || !alike(x, dy) || !alike(x, dx)) return cudaErrorInvalidValue;
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    if (x.size() == 0) return cudaSuccess;
    return launch_rows(softmax_rows_backward<T>, stream,
                       plan_rows({x, dy, dx}, *axis, {2 * pack_bytes}), options.log,
                       static_cast<const Exponentials<T>*>(state));
  });
}

}  // namespace wf::kernels
