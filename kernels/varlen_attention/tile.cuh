// The two tiled products that attention is made of, forward and backward.
//
// A block owns up to 32 rows of one head (queries, or keys for their gradients), four to a warp.
// The rows of the other side pass through shared memory 32 at a time. In `dots` a lane stands for
// one of those, and in `accumulate` for 16 bytes of columns. Blocks cut the packed rows without
// regard to sequences, so many short sequences fill a block and the host needs no greatest length.
//
// A block produces 128 columns (64 in float64). A wider head takes several blocks, each of which
// repeats the dot products. Products are in float32: tensor cores would round the weights to half.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/common/axes.cuh"
#include "kernels/common/grid.cuh"
#include "kernels/common/pack.cuh"
#include "kernels/common/reduce.cuh"
#include "kernels/common/segments.cuh"
#include "kernels/varlen_attention.hpp"

namespace wf::kernels {

/// Whether shapes and dtypes fit together. `y` is the result or its gradient.
bool varlen_attention_accepts(const VarlenAttention& op, const View& y);

inline constexpr int tile_rows = warp_size;
inline constexpr int warp_rows = 4;

/// A tensor of shape [tokens, heads, width]. T is const for an input.
template <class T>
struct Heads {
  explicit Heads(const View& view)
      : data(view.as<T>()),
        token_step(view.strides[0]),
        head_step(view.strides[1]),
        step(view.strides[2]) {}

  __device__ Row<T> row(std::int64_t token, std::int64_t head) const {
    return {data + token * token_step + head * head_step, step};
  }

  T* data;
  std::int64_t token_step;
  std::int64_t head_step;
  std::int64_t step;
};

/// A query's softmax is `exp(score - max) * scale`. One logsumexp would lose precision as the
/// maximum grows.
template <class C>
struct Normalizer {
  C max;
  C scale;
};

/// Rounded here, so that no pass fuses it into a subtraction and sees a score above the maximum.
__device__ inline float score_of(float dot, float scale) { return __fmul_rn(dot, scale); }
__device__ inline double score_of(double dot, double scale) { return __dmul_rn(dot, scale); }

/// One value for each of a warp's own rows.
template <class V>
struct alignas(pack_bytes) PerRow {
  __device__ V& operator[](int r) { return at[r]; }
  __device__ const V& operator[](int r) const { return at[r]; }

  V at[warp_rows];
};

enum class Side : std::uint8_t { queries, keys };

/// The launch in which blocks own the rows of one side. That side must have elements.
template <class T>
struct Tiling {
  using Quad = Pack<Compute<T>>;
  static constexpr int quad_size = pack_size<Compute<T>>;
  static constexpr int quads_per_pack = pack_size<T> / quad_size;
  static constexpr int chunk = warp_size * quad_size;

  Tiling(const VarlenAttention& op, Side side)
      : own(segments_of(op.q_offsets, op.q)),
        other(segments_of(op.k_offsets, op.k)),
        causal(op.causal),
        width(op.q.shape[2]),
        chunks(grid_of(ceil_div(width, chunk))) {
    if (side == Side::keys) std::swap(own, other);
    tiles = grid_of(ceil_div(own.items, tile_rows));
    grid = grid_of(std::int64_t{chunks} * tiles * op.q.shape[1]);
    block = ceil_div(std::min<std::int64_t>(own.items, tile_rows), warp_rows) * warp_size;
    pitch = ceil_div(std::min<std::int64_t>(width, chunk), pack_size<T>) * quads_per_pack | 1;
    shared_bytes = 2 * tile_rows * pitch * sizeof(Quad) + block * sizeof(PerRow<Compute<T>>);
  }

  Segments own;
  Segments other;
  bool causal;
  std::int64_t width;
  unsigned chunks;
  unsigned tiles;
  unsigned grid;
  int block;
  int pitch;  ///< Quads from row to row in shared memory. Odd, so that lanes hit different banks.
  int shared_bytes;
};

/// A block's place in a Tiling. All of its threads call every member that is not const.
template <class T, Side side>
class Tile {
 public:
  using C = Compute<T>;
  using Quad = typename Tiling<T>::Quad;
  static constexpr int quad_size = Tiling<T>::quad_size;
  static constexpr int chunk = Tiling<T>::chunk;

  __device__ explicit Tile(const Tiling<T>& tiling)
      : tiling_(tiling),
        column_(std::int64_t{blockIdx.x % tiling.chunks} * chunk),
        head_(blockIdx.x / tiling.chunks / tiling.tiles) {
    own_.begin = std::int64_t{blockIdx.x / tiling.chunks % tiling.tiles} * tile_rows;
    own_.end = min(own_.begin + tile_rows, tiling.own.items);
    partners_ = lane() < own_.size() ? partners_of(own_.begin + lane()) : Range{};
  }

  /// Calls `visit()` for each tile of the other side that some own row pairs with.
  template <class Visit>
  __device__ void for_each(Visit visit) {
    // Both ends of the partners rise with the row, and every warp holds those of all rows.
    const std::int64_t end = __shfl_sync(all_lanes, partners_.end, own_.size() - 1);
#pragma unroll 1
    for (std::int64_t at = __shfl_sync(all_lanes, partners_.begin, 0); at < end; at += tile_rows) {
      other_ = {at, min(at + tile_rows, end)};
      const unsigned pairs = lanes_below(partners_.end - at) & ~lanes_below(partners_.begin - at);
      if (!__any_sync(all_lanes, pairs)) continue;
      any_pairs_ = 0;
#pragma unroll
      for (int r = 0; r < warp_rows; ++r) {
        pairs_[r] = __shfl_sync(all_lanes, pairs, slot(r));
        any_pairs_ |= pairs_[r];
      }
      visit();
    }
  }

  /// The dot products of the warp's own rows with this lane's row of the other side. Both passes
  /// add in one order, so they get the same bits. Those of rows that do not pair mean nothing.
  __device__ PerRow<C> dots(Heads<const T> own, Heads<const T> other) {
    PerRow<C> totals{};
    std::int64_t column = 0;
#pragma unroll 1
    do {
      __syncthreads();
      stage(own_rows(), own, own_, column);
      stage(other_rows(), other, other_, column);
      __syncthreads();
      if (any_pairs_ != 0) add_dots(ceil_div(columns_from(column), quad_size), totals);
      column += chunk;
    } while (column < tiling_.width);
    return totals;
  }

  /// Adds the other side's rows to `totals`, each times the weight that its lane gives. A row that
  /// does not pair is left out, not multiplied by zero, as it may hold inf or NaN.
  __device__ void accumulate(const PerRow<C>& weights, Heads<const T> other, PerRow<Quad>& totals) {
    PerRow<C>* const warps_weights = all_weights() + threadIdx.x - lane();
    __syncthreads();
    stage(other_rows(), other, other_, column_);
    warps_weights[lane()] = weights;
    __syncthreads();
    if (lane() * quad_size >= columns_from(column_)) return;
#pragma unroll 1
    for (unsigned left = any_pairs_; left != 0; left &= left - 1) {
      const int row = __ffs(left) - 1;
      const PerRow<C> weight = warps_weights[row];
      const Quad values = load_aligned<C>(other_rows() + row * tiling_.pitch + lane());
#pragma unroll
      for (int r = 0; r < warp_rows; ++r) {
        if ((pairs_[r] >> row & 1) == 0) continue;
        for (int k = 0; k < quad_size; ++k) totals[r].at[k] += weight[r] * values.at[k];
      }
    }
  }

  __device__ void store(Heads<T> to, const PerRow<Quad>& totals) const {
    const Span columns{column_ + lane() * quad_size, tiling_.width};
#pragma unroll
    for (int r = 0; r < warp_rows; ++r) {
      if (!owns(r)) break;
      const Row<T> row = to.row(own_.begin + slot(r), head_);
      for (int k = 0; k < quad_size; ++k) {
        if (columns.holds(k)) row.data[columns.index(k) * row.step] = totals[r].at[k];
      }
    }
  }

  /// Whether own row `r` pairs with this lane's row, with any of this tile, and with any at all.
  __device__ bool pairs(int r) const { return pairs_[r] >> lane() & 1; }
  __device__ bool pairs_in_tile(int r) const { return pairs_[r] != 0; }
  __device__ bool has_partners(int r) {
    return __shfl_sync(all_lanes, partners_.size() > 0, slot(r));
  }

  /// Where a value for own row `r`, or for this lane's row, lies in an array [heads, tokens].
  __device__ std::int64_t own_index(int r) const {
    return head_ * tiling_.own.items + own_.begin + slot(r);
  }
  __device__ std::int64_t lanes_index() const {
    return head_ * tiling_.other.items + min(other_.begin + lane(), other_.end - 1);
  }
  /// Whether this is the one thread of the grid that stores a value for own row `r`.
  __device__ bool speaks_for(int r) const { return owns(r) && lane() == 0 && column_ == 0; }

 private:
  __device__ static int lane() { return threadIdx.x % warp_size; }
  __device__ static unsigned lanes_below(std::int64_t count) {
    return (std::uint64_t{1} << min(max(count, std::int64_t{0}), std::int64_t{warp_size})) - 1;
  }

  /// Which of the block's rows is the warp's row `r`. One past the last has no partners.
  __device__ static int slot(int r) { return threadIdx.x / warp_size * warp_rows + r; }
  __device__ bool owns(int r) const { return slot(r) < own_.size(); }
  __device__ unsigned columns_from(std::int64_t column) const {
    return min(tiling_.width - column, std::int64_t{chunk});
  }

  /// The keys that a query sees, or the queries that see a key.
  __device__ Range partners_of(std::int64_t row) const {
    const std::int64_t sequence = tiling_.own.holding(row);
    const Range all = tiling_.other[sequence];
    if (!tiling_.causal) return all;
    const std::int64_t later_rows = tiling_.own.offsets[sequence + 1] - 1 - row;
    if (side == Side::queries) return {all.begin, max(all.begin, all.end - later_rows)};
    return {max(all.begin, all.end - 1 - later_rows), all.end};
  }

  __device__ static Quad* own_rows() {
    extern __shared__ uint4 shared[];
    return reinterpret_cast<Quad*>(shared);
  }
  __device__ Quad* other_rows() const { return own_rows() + tile_rows * tiling_.pitch; }
  __device__ PerRow<C>* all_weights() const {
    return reinterpret_cast<PerRow<C>*>(other_rows() + tile_rows * tiling_.pitch);
  }

  /// Over the first `quads` of the staged rows, at least one. Past the last row, that one stands
  /// in.
  __device__ void add_dots(int quads, PerRow<C>& totals) const {
    const Quad* const lanes_row =
        other_rows() + min(lane(), int(other_.size()) - 1) * tiling_.pitch;
    int quad = 0;
#pragma unroll 1
    do {
      const Quad b = load_aligned<C>(lanes_row + quad);
#pragma unroll
      for (int r = 0; r < warp_rows; ++r) {
        const int staged = min(slot(r), int(own_.size()) - 1);
        const Quad a = load_aligned<C>(own_rows() + staged * tiling_.pitch + quad);
        for (int k = 0; k < quad_size; ++k) totals[r] = fma(a.at[k], b.at[k], totals[r]);
      }
    } while (++quad != quads);
  }

  /// Widens one chunk of `rows` into shared memory. Zeros fill up each row's last pack.
  __device__ void stage(Quad* to, Heads<const T> from, Range rows, std::int64_t column) const {
    constexpr int quads = Tiling<T>::quads_per_pack;
    const unsigned packs = ceil_div(columns_from(column), pack_size<T>);
#pragma unroll 1
    for (unsigned item = threadIdx.x; item < unsigned(rows.size()) * packs; item += blockDim.x) {
      const unsigned row = item / packs;
      const unsigned pack = item % packs;
      const Span span{column + pack * pack_size<T>, tiling_.width};
      const bool starts_inside = span.holds(0);
      __builtin_assume(starts_inside);
      const Values<T> values = from.row(rows.begin + row, head_).load(span);
#pragma unroll
      for (int quad = 0; quad < quads; ++quad) {
        const auto part = tabulate<C>([&](int k) { return values[quad * quad_size + k]; });
        store_aligned(to + row * tiling_.pitch + pack * quads + quad, narrow(part));
      }
    }
  }

  const Tiling<T>& tiling_;
  std::int64_t column_;  ///< The first that this block produces.
  std::int64_t head_;
  Range own_;
  Range other_;
  Range partners_;          ///< Those of the block's row `lane()`.
  PerRow<unsigned> pairs_;  ///< A bit for each row of the other side's tile.
  unsigned any_pairs_;
};

}  // namespace wf::kernels
