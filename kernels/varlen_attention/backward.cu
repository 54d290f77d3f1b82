// Attention backward. With p the softmax, recomputed tile by tile from forward's statistics:
//
//   dp = dy·v    mean = Σ p dp    ds = scale p (dp - mean)
//   dq = Σ ds k    dk = Σ ds q    dv = Σ p dy
//
// One kernel owns queries and one owns keys, so every gradient is added up in registers.
#include <cmath>

#include "kernels/varlen_attention/tile.cuh"

namespace wf::kernels {
namespace {

template <class T>
struct Operands {
  using C = Compute<T>;

  __device__ C probability(C dot, Normalizer<C> softmax) const {
    return exp(score_of(dot, scale) - softmax.max) * softmax.scale;
  }
  __device__ C dot_gradient(C p, C dp, C mean) const { return p * (dp - mean) * scale; }

  Heads<const T> q;
  Heads<const T> k;
  Heads<const T> v;
  Heads<const T> dy;
  C scale;
  const Normalizer<C>* statistics;
  C* means;  ///< [heads, queries]. The first kernel leaves them for the second.
};

/// The mean is also dy·y, but y has been rounded. So a first sweep over the keys finds it.
template <class T>
__global__ void __launch_bounds__(full_block, 2)
    query_gradient(const __grid_constant__ Tiling<T> tiling, Operands<T> in, Heads<T> dq) {
  using C = Compute<T>;
  Tile<T, Side::queries> tile(tiling);
  PerRow<C> means{};
  PerRow<Pack<C>> totals{};

#pragma unroll 1
  for (int sweep = 0; sweep < 2; ++sweep) {
    tile.for_each([&] {
      const PerRow<C> dots = tile.dots(in.q, in.k);
      const PerRow<C> dp = tile.dots(in.dy, in.v);
      PerRow<C> ds{};
#pragma unroll
      for (int r = 0; r < warp_rows; ++r) {
        if (!tile.pairs(r)) continue;
        const C p = in.probability(dots[r], in.statistics[tile.own_index(r)]);
        if (sweep == 0) {
          means[r] += p * dp[r];
        } else {
          ds[r] = in.dot_gradient(p, dp[r], means[r]);
        }
      }
      if (sweep == 1) tile.accumulate(ds, in.k, totals);
    });
    if (sweep == 1) break;
#pragma unroll
    for (int r = 0; r < warp_rows; ++r) {
      means[r] = warp_reduce(means[r], Sum{});
      if (tile.speaks_for(r)) in.means[tile.own_index(r)] = means[r];
    }
  }
  tile.store(dq, totals);
}

template <class T>
__global__ void __launch_bounds__(full_block)
    key_gradients(const __grid_constant__ Tiling<T> tiling, Operands<T> in, Heads<T> dk,
                  Heads<T> dv) {
  using C = Compute<T>;
  Tile<T, Side::keys> tile(tiling);
  PerRow<Pack<C>> k_totals{};
  PerRow<Pack<C>> v_totals{};

  tile.for_each([&] {
    const PerRow<C> dots = tile.dots(in.k, in.q);
    const PerRow<C> dp = tile.dots(in.v, in.dy);
    const Normalizer<C> softmax = in.statistics[tile.lanes_index()];
    const C mean = in.means[tile.lanes_index()];
    PerRow<C> p{};
    PerRow<C> ds{};
#pragma unroll
    for (int r = 0; r < warp_rows; ++r) {
      if (!tile.pairs(r)) continue;
      p[r] = in.probability(dots[r], softmax);
      ds[r] = in.dot_gradient(p[r], dp[r], mean);
    }
    tile.accumulate(p, in.dy, v_totals);
    tile.accumulate(ds, in.q, k_totals);
  });
  tile.store(dk, k_totals);
  tile.store(dv, v_totals);
}

}  // namespace

std::size_t varlen_attention_workspace_bytes(const VarlenAttention& op) {
  return varlen_attention_statistics_bytes(op) / 2;
}

cudaError_t varlen_attention_backward(const VarlenAttention& op, const View& dy,
                                      const void* statistics, const AttentionGradients& grads,
                                      void* workspace, cudaStream_t stream) {
  if (!varlen_attention_accepts(op, dy) || !alike(grads.q, op.q) || !alike(grads.k, op.k) ||
      !alike(grads.v, op.v)) {
    return cudaErrorInvalidValue;
  }
  return dispatch_floating(dy.dtype, [&]<class T>(T) {
    const Operands<T> in{.q = Heads<const T>(op.q),
                         .k = Heads<const T>(op.k),
                         .v = Heads<const T>(op.v),
                         .dy = Heads<const T>(dy),
                         .scale = static_cast<Compute<T>>(op.scale),
                         .statistics = static_cast<const Normalizer<Compute<T>>*>(statistics),
                         .means = static_cast<Compute<T>*>(workspace)};
    if (op.q.size() > 0) {
      const Tiling<T> tiling(op, Side::queries);
      query_gradient<T><<<tiling.grid, tiling.block, tiling.shared_bytes, stream>>>(
          tiling, in, Heads<T>(grads.q));
    }
    if (op.k.size() > 0) {
      const Tiling<T> tiling(op, Side::keys);
      key_gradients<T><<<tiling.grid, tiling.block, tiling.shared_bytes, stream>>>(
          tiling, in, Heads<T>(grads.k), Heads<T>(grads.v));
    }
    return cudaGetLastError();
  });
}

}  // namespace wf::kernels
