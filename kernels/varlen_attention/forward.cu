// Attention forward with an online softmax: scores live in registers, one tile at a time.
#include <cmath>

#include "kernels/varlen_attention/tile.cuh"

namespace wf::kernels {
namespace {

__global__ void check_offsets(Segments queries, Segments keys, int* status) {
  queries.check_ends(status);
  keys.check_ends(status);
  const std::int64_t sequence = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (sequence >= queries.count) return;
  queries.checked(sequence, status);
  keys.checked(sequence, status);
}

/// The softmax of the scores so far. A whole warp holds it, and brings a score in each lane.
template <class C>
struct OnlineSoftmax {
  struct Weights {
    C earlier;  ///< What all earlier scores weigh together.
    C own;
  };

  __device__ Weights take(C score) {
    const C raised = Max{}(max, warp_reduce(score, Max{}));
    // While all scores are -inf, subtracting their maximum would make NaN.
    const C shift = raised == -INFINITY ? 0 : raised;
    const C earlier = sum * exp(max - shift);
    const C own = exp(score - shift);
    max = raised;
    sum = earlier + warp_reduce(own, Sum{});
    const C scale = sum == 0 ? 0 : 1 / sum;
    return {earlier * scale, own * scale};
  }

  C max = -INFINITY;
  C sum = 0;
};

/// The running result is normalized after every tile, so it is a mean of values and cannot
/// overflow.
template <class T>
__global__ void __launch_bounds__(full_block)
    attend(const __grid_constant__ Tiling<T> tiling, Heads<const T> q, Heads<const T> k,
           Heads<const T> v, Compute<T> scale, Heads<T> y, Normalizer<Compute<T>>* statistics,
           const int* status) {
  using C = Compute<T>;
  if (*status != 0) return;
  Tile<T, Side::queries> tile(tiling);
  PerRow<OnlineSoftmax<C>> softmax;
  PerRow<Pack<C>> result{};

  tile.for_each([&] {
    const PerRow<C> dots = tile.dots(q, k);
    PerRow<C> weights{};
#pragma unroll
    for (int r = 0; r < warp_rows; ++r) {
      if (!tile.pairs_in_tile(r)) continue;
      const auto [earlier, own] =
          softmax[r].take(tile.pairs(r) ? score_of(dots[r], scale) : -INFINITY);
      for (C& value : result[r].at) value *= earlier;
      weights[r] = own;
    }
    tile.accumulate(weights, v, result);
  });

#pragma unroll
  for (int r = 0; r < warp_rows; ++r) {
    // The softmax of nothing but -inf is NaN. That of no score at all weighs nothing.
    if (tile.has_partners(r) && softmax[r].sum == 0) {
      for (C& value : result[r].at) value = NAN;
    }
    if (tile.speaks_for(r)) statistics[tile.own_index(r)] = {softmax[r].max, 1 / softmax[r].sum};
  }
  tile.store(y, result);
}

}  // namespace

bool varlen_attention_accepts(const VarlenAttention& op, const View& y) {
  return op.q.rank == 3 && op.k.rank == 3 && alike(op.q.without_axis(0), op.k.without_axis(0)) &&
         alike(op.v, op.k) && alike(y, op.q) && is_index_list(op.q_offsets) &&
         is_index_list(op.k_offsets) && same_shape(op.q_offsets, op.k_offsets) &&
         op.q_offsets.size() > 0;
}

std::size_t varlen_attention_statistics_bytes(const VarlenAttention& op) {
  const bool wide = op.q.dtype == DType::float64;
  return op.q.shape[0] * op.q.shape[1] *
         (wide ? sizeof(Normalizer<double>) : sizeof(Normalizer<float>));
}

cudaError_t varlen_attention_forward(const VarlenAttention& op, const View& y, void* statistics,
                                     int* status, cudaStream_t stream) {
  if (!varlen_attention_accepts(op, y)) return cudaErrorInvalidValue;
  return dispatch_floating(y.dtype, [&]<class T>(T) {
    const std::int64_t offsets = op.q_offsets.size();
    check_offsets<<<grid_for(offsets), block_for(offsets), 0, stream>>>(
        segments_of(op.q_offsets, op.q), segments_of(op.k_offsets, op.k), status);
    if (y.size() > 0) {
      const Tiling<T> tiling(op, Side::queries);
      attend<T><<<tiling.grid, tiling.block, tiling.shared_bytes, stream>>>(
          tiling, Heads<const T>(op.q), Heads<const T>(op.k), Heads<const T>(op.v), op.scale,
          Heads<T>(y), static_cast<Normalizer<Compute<T>>*>(statistics), status);
    }
    return cudaGetLastError();
  });
}

}  // namespace wf::kernels
