#include "kernels/cross_entropy.hpp"

#include "kernels/common/online_softmax.cuh"
#include "kernels/common/segments.cuh"

namespace wf::kernels {
namespace {

using Reduction = CrossEntropy::Reduction;

struct Labels : Integers {
  Labels(const View& view, std::int64_t ignored) : Integers(view), ignored(ignored) {}

  std::int64_t ignored;
};

/// What forward keeps. Nothing is kept of an ignored row but its loss of 0.
template <class T>
struct State {
  State(const void* memory, std::int64_t count)
      : rows(static_cast<Exponentials<T>*>(const_cast<void*>(memory))),
        losses(reinterpret_cast<Compute<T>*>(rows + count)),
        divisor(losses + count) {}

  Exponentials<T>* rows;
  Compute<T>* losses;
  Compute<T>* divisor;  ///< Of a reduced loss: the number of counted rows, or 1 for a sum.
};

/// A matrix has one axis of rows, so the walk over further axes is left out.
template <class T, int N>
__device__ Team<T, N> matrix_team(const Rows<N>& rows) {
  __builtin_assume(rows.axes.rank == 1);
  return Team<T, N>(rows);
}

/// The operands are the logits and y, which is written here only if it is not reduced.
template <class T>
__global__ void __launch_bounds__(max_block_threads, 1)
    row_losses(const __grid_constant__ Rows<2> rows, Labels labels, bool reduced, State<T> state,
               int* status) {
  const auto team = matrix_team<T>(rows);
  const Row<const T> logits = team.input(0);
  const std::int64_t label = team.has_row() ? labels[team.index()] : labels.ignored;
  Exponentials<T> row;
  if (label != labels.ignored) {
    for (const Piece piece : team.pieces()) row.add(logits.load(piece, -INFINITY));
  }
  row.reduce(team);
  if (!team.leads()) return;

  Compute<T> loss = 0;
  if (label != labels.ignored) {
    if (label < 0 || label >= rows.width) {
      refuse(status);
    } else {
      loss = log(row.sum) - (static_cast<Compute<T>>(logits.data[label * logits.step]) - row.max);
    }
    state.rows[team.index()] = row;
  }
  if (reduced) {
    state.losses[team.index()] = loss;
  } else {
    *team.output(1).data = loss;
  }
}

/// One block adds the losses in a fixed order, which atomics would not.
template <class T>
__global__ void __launch_bounds__(max_block_threads, 1)
    reduce_losses(std::int64_t count, Labels labels, bool mean, State<T> state, T* y) {
  Compute<T> loss = 0;
  Compute<T> counted = 0;
#pragma unroll 1
  for (std::int64_t row = threadIdx.x; row < count; row += blockDim.x) {
    loss += state.losses[row];
    counted += labels[row] != labels.ignored;
  }
  loss = block_reduce(loss, Sum{});
  const Compute<T> divisor = mean ? block_reduce(counted, Sum{}) : 1;
  if (threadIdx.x != 0) return;
  *state.divisor = divisor;
  *y = loss / divisor;
}

/// The operands are the logits, dy and the logits' gradient, which is dy (softmax - one-hot).
template <class T>
__global__ void __launch_bounds__(max_block_threads, 1)
    logit_gradients(const __grid_constant__ Rows<3> rows, Labels labels, bool reduced,
                    State<T> state) {
  const auto team = matrix_team<T>(rows);
  if (!team.has_row()) return;
  const std::int64_t label = labels[team.index()];
  if (label == labels.ignored) {
    for (const Piece piece : team.pieces()) team.output(2).store(piece, {});
    return;
  }

  const Exponentials<T> row = state.rows[team.index()];
  Compute<T> dy = *team.input(1).data;
  if (reduced) dy /= *state.divisor;
  const auto scale = dy / row.sum;
  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    const auto dx = tabulate<T>(
        [&](int k) { return exp(x[k] - row.max) * scale - (piece.index(k) == label ? dy : 0); });
    team.output(2).store(piece, dx);
  }
}

/// `y` is the output or its gradient.
bool is_valid(const CrossEntropy& options, const View& logits, const View& labels, const View& y) {
  return logits.rank == 2 && same_shape(labels, logits.without_axis(1)) && is_index_list(labels) &&
         y.dtype == logits.dtype &&
         (options.reduction == Reduction::none ? same_shape(y, labels) : y.rank == 0);
}

/// `y` in the shape of `logits`.
View repeated(const View& y, const View& logits) {
  return (y.rank == 0 ? y.with_axis(0, logits.shape[0]) : y).with_axis(1, logits.shape[1]);
}

}  // namespace

std::size_t cross_entropy_state_bytes(const View& logits) {
  return (3 * logits.shape[0] + 1) * compute_size(logits.dtype);
}

cudaError_t cross_entropy_forward(const CrossEntropy& options, const View& logits,
                                  const View& labels, const View& y, void* state, int* status,
                                  cudaStream_t stream) {
  if (!is_valid(options, logits, labels, y)) return cudaErrorInvalidValue;
  return dispatch_floating(logits.dtype, [&]<class T>(T) {
    const std::int64_t count = logits.shape[0];
    const Labels targets(labels, options.ignore_index);
    const State<T> kept(state, count);
    const bool reduced = options.reduction != Reduction::none;
    const cudaError_t error = launch_rows(
        row_losses<T>, stream, plan_rows({logits, repeated(y, logits)}, 1, {.per_row_operand = 1}),
        targets, reduced, kept, status);
    if (error != cudaSuccess || !reduced) return error;

    const int warps = std::min<std::int64_t>(count / 128 + 2, max_block_threads / warp_size);
    reduce_losses<T><<<1, warps * warp_size, 0, stream>>>(
        count, targets, options.reduction == Reduction::mean, kept, y.as<T>());
    return cudaGetLastError();
  });
}

cudaError_t cross_entropy_backward(const CrossEntropy& options, const View& logits,
                                   const View& labels, const void* state, const View& dy,
                                   const View& dlogits, cudaStream_t stream) {
  if (!is_valid(options, logits, labels, dy) || !alike(logits, dlogits)) {
    return cudaErrorInvalidValue;
  }
  return dispatch_floating(logits.dtype, [&]<class T>(T) {
    if (logits.size() == 0) return cudaSuccess;
    return launch_rows(
        logit_gradients<T>, stream,
        plan_rows({logits, repeated(dy, logits), dlogits}, 1, {.per_row_operand = 1}),
        Labels(labels, options.ignore_index), options.reduction != Reduction::none,
        State<T>(state, logits.shape[0]));
  });
}

}  // namespace wf::kernels
