// A team for each segment streams its rows once, in both passes.
#include "kernels/segment_reduce.hpp"

#include <cmath>

#include "kernels/common/segment_teams.cuh"

namespace wf::kernels {
namespace {

/// Folds `sign * x` with `op` from `identity`. The minimum is the maximum with a sign of -1.
template <class T, class Op>
__global__ void __launch_bounds__(full_block)
    reduce_segments(Segments segments, SegmentTeams teams, Matrix<const T> x, Op op,
                    Compute<T> identity, Compute<T> sign, bool mean, Matrix<T> y, int* status) {
  segments.check_ends(status);
  const auto rows_of = [&](std::int64_t segment) { return segments.checked(segment, status); };
  share_segments(teams, rows_of, [&](const Share& share) {
    Values<T> result = tabulate<T>([&](int) { return identity; });
    share.for_each([&](std::int64_t row) {
      const Values<T> values = x[row].load(share.columns);
      result = tabulate<T>([&](int k) { return op(result[k], sign * values[k]); });
    });
    result = share.reduce(result, Each<Op>{});

    const auto rows = static_cast<Compute<T>>(share.items.size());
    const Compute<T> scale = mean ? 1 / rows : sign;
    result = tabulate<T>([&](int k) { return rows > 0 ? scale * result[k] : 0; });
    y[share.segment].store(share.result(), result);
  });
}

/// The gradient of a sum or a mean.
template <class T>
__global__ void __launch_bounds__(full_block)
    repeat_gradient(Segments segments, SegmentTeams teams, Matrix<const T> dy, bool mean,
                    Matrix<T> dx) {
  const auto rows_of = [&](std::int64_t segment) { return segments[segment]; };
  share_segments(teams, rows_of, [&](const Share& share) {
    const Values<T> incoming = dy[share.segment].load(share.columns);
    const Compute<T> scale = mean ? 1 / static_cast<Compute<T>>(share.items.size()) : 1;
    const Pack<T> each = narrow(tabulate<T>([&](int k) { return scale * incoming[k]; }));
    share.for_each([&](std::int64_t row) { dx[row].store_pack(share.columns, each); });
  });
}

/// The gradient of a maximum or a minimum. Ties are rare, so the first sweep takes every winner to
/// be the only one, and counts them. Only a thread that has met a tie sweeps again.
template <class T>
__global__ void __launch_bounds__(full_block)
    route_gradient(Segments segments, SegmentTeams teams, Matrix<const T> x, Matrix<const T> y,
                   Matrix<const T> dy, Matrix<T> dx) {
  const auto rows_of = [&](std::int64_t segment) { return segments[segment]; };
  share_segments(teams, rows_of, [&](const Share& share) {
    // NaN equals nothing, so columns past the end of the row have no winners.
    const Values<T> best = y[share.segment].load(share.columns, NAN);
    const auto sweep = [&](const Values<T>& gradient) {
      Values<T> winners{};
      share.for_each([&](std::int64_t row) {
        const Values<T> values = x[row].load(share.columns);
        const auto wins = [&](int k) { return values[k] == best[k]; };
        dx[row].store(share.columns, tabulate<T>([&](int k) { return wins(k) ? gradient[k] : 0; }));
        winners = tabulate<T>([&](int k) { return wins(k) ? winners[k] + 1 : winners[k]; });
      });
      return winners;
    };

    const Values<T> incoming = dy[share.segment].load(share.columns);
    const Values<T> winners = share.reduce(sweep(incoming), Each<Sum>{});
    if (fold<T>(Max{}, [&](int k) { return winners[k]; }) > 1) {
      sweep(tabulate<T>([&](int k) { return incoming[k] / winners[k]; }));
    }
  });
}

bool adds(SegmentMode mode) { return mode == SegmentMode::sum || mode == SegmentMode::mean; }

}  // namespace

bool segment_reduce_accepts(const SegmentReduce& op, const View& y) {
  if (op.x.rank != 2 || !is_index_list(op.offsets)) return false;
  return alike(y,
               {.dtype = op.x.dtype, .rank = 2, .shape = {op.offsets.shape[0] - 1, op.x.shape[1]}});
}

cudaError_t segment_reduce_forward(const SegmentReduce& op, const View& y, int* status,
                                   cudaStream_t stream) {
  if (!segment_reduce_accepts(op, y)) return cudaErrorInvalidValue;
  return dispatch_floating(y.dtype, [&]<class T>(T) {
    const Segments segments = segments_of(op.offsets, op.x);
    const SegmentTeams teams(op.x, segments.count, segments.items);
    const auto launch = [&](auto fold, Compute<T> identity) {
      reduce_segments<T><<<teams.grid, teams.block, 0, stream>>>(
          segments, teams, Matrix<const T>(op.x), fold, identity,
          op.mode == SegmentMode::min ? -1 : 1, op.mode == SegmentMode::mean, Matrix<T>(y), status);
    };
    adds(op.mode) ? launch(Sum{}, 0) : launch(Max{}, -INFINITY);
    return cudaGetLastError();
  });
}

cudaError_t segment_reduce_backward(const SegmentReduce& op, const View& y, const View& dy,
                                    const View& dx, cudaStream_t stream) {
  if (!segment_reduce_accepts(op, y) || !alike(dy, y) || !alike(dx, op.x))
    return cudaErrorInvalidValue;
  return dispatch_floating(y.dtype, [&]<class T>(T) {
    if (dx.size() == 0) return cudaSuccess;
    const Segments segments = segments_of(op.offsets, op.x);
    const SegmentTeams teams(dx, segments.count, segments.items);
    if (adds(op.mode)) {
      repeat_gradient<T><<<teams.grid, teams.block, 0, stream>>>(
          segments, teams, Matrix<const T>(dy), op.mode == SegmentMode::mean, Matrix<T>(dx));
    } else {
      route_gradient<T><<<teams.grid, teams.block, 0, stream>>>(
          segments, teams, Matrix<const T>(op.x), Matrix<const T>(y), Matrix<const T>(dy),
          Matrix<T>(dx));
    }
    return cudaGetLastError();
  });
}

}  // namespace wf::kernels
