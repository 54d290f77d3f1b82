// Shares out the reduction of segments of rows, whose lengths the host does not know.
//
// A team of threads reduces one tile of columns of one segment. Its lanes lie side by side along a
// row, a pack each, and its slices take the rows in turn. The host sizes teams for the mean length:
// part of a warp, a warp, or a block. A segment that is far longer than the mean is put off until
// the block's teams are done, and then the whole block takes it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/common/grid.cuh"
#include "kernels/common/pack.cuh"
#include "kernels/common/reduce.cuh"
#include "kernels/common/segments.cuh"

namespace wf::kernels {

/// A tensor of rank 2. T is const for an input.
template <class T>
struct Matrix {
  explicit Matrix(const View& view)
      : data(view.as<T>()), pitch(view.strides[0]), step(view.strides[1]) {}

  __device__ Row<T> operator[](std::int64_t row) const { return {data + row * pitch, step}; }
  __device__ T& at(std::int64_t row, std::int64_t column) const {
    return data[row * pitch + column * step];
  }

  T* data;
  std::int64_t pitch;
  std::int64_t step;
};

/// Applies `Op` to two packs, element by element.
template <class Op>
struct Each {
  template <class T>
  __device__ Values<T> operator()(const Values<T>& a, const Values<T>& b) const {
    return tabulate<T>([&](int k) { return Op{}(a[k], b[k]); });
  }
};

/// How the lanes of a team cover a row.
struct Columns {
  /// `streamed` is the matrix that most accesses go to. If its rows do not start on 16-byte
  /// boundaries, lanes interleave by element, so that single accesses still coalesce.
  explicit Columns(const View& streamed) : width(streamed.shape[1]) {
    const int element = size_of(streamed.dtype);
    const int pack = pack_bytes / element;
    lanes = power_of_two_for(ceil_div(width, pack), warp_size);
    tile = lanes * pack;
    const auto starts = reinterpret_cast<std::uintptr_t>(streamed.data) |
                        static_cast<std::uintptr_t>(streamed.strides[0] * element);
    const bool packed = streamed.strides[1] == 1 && starts % pack_bytes == 0;
    lane_step = packed ? pack : 1;
    spread = packed ? 1 : lanes;
  }

  /// This thread's part of the tile that begins at column `first`.
  __device__ Span from(std::int64_t first) const {
    return {first + (threadIdx.x & (lanes - 1)) * lane_step, width, spread};
  }

  std::int64_t width;
  int lanes;
  int tile;  ///< The columns that all lanes hold together.
  int lane_step;
  int spread;
};

/// The launch for `segments` segments with `items` rows between them. There is always a block, and
/// a team for every segment even if rows are empty, so that a kernel can check its indices.
struct SegmentTeams {
  /// The rows that a thread should add up before it pays for a shuffle, and the most that it takes.
  static constexpr int short_run = 4;
  static constexpr int long_run = 32;

  SegmentTeams(const View& streamed, std::int64_t segments, std::int64_t items)
      : columns(streamed), segments(segments) {
    const std::int64_t mean = items / std::max<std::int64_t>(segments, 1);
    size = power_of_two_for(ceil_div(mean, short_run), warp_size / columns.lanes) * columns.lanes;
    longest = long_run * size / columns.lanes;
    if (mean > longest) {
      size = full_block;
      longest = items;
    }
    block = std::max(size, block_for(segments * size));
    per_block = block / size;
    tiles = grid_of(std::max<std::int64_t>(ceil_div(columns.width, columns.tile), 1));
    grid = grid_of(tiles * std::max<std::int64_t>(ceil_div(segments, per_block), 1));
  }

  Columns columns;
  std::int64_t segments;
  std::int64_t longest;  ///< A longer segment is left to the whole block.
  int size;              ///< Threads in a team.
  int per_block;
  int block;
  unsigned tiles;
  unsigned grid;
};

/// One thread's part in a segment. A thread that has none gets no rows and no columns.
struct Share {
  /// Calls `visit(item)` for this slice's rows, in rising order.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
#pragma unroll 1
    for (std::int64_t item = items.begin + slice; item < items.end; item += slices) visit(item);
  }

  /// Combines the slices' values, and gives the result to each. The whole block must call this.
  template <class T, class Op>
  __device__ T reduce(T value, Op op) const {
    return team_reduce(value, op, slices * lanes, lanes);
  }

  /// The columns of the segment's result that this thread stores.
  __device__ Span result() const {
    return {columns.first, slice == 0 ? columns.width : 0, columns.spread};
  }

  std::int64_t segment;
  Range items;
  Span columns;
  int slice;
  int slices;
  int lanes;
};

/// Calls `work(share)` for every segment, in all threads of a block together. `find(segment)` gives
/// a segment's range.
template <class Find, class Work>
__device__ void share_segments(const SegmentTeams& teams, Find find, Work work) {
  const std::int64_t first = std::int64_t{blockIdx.x / teams.tiles} * teams.per_block;
  const Span columns =
      teams.columns.from(std::int64_t{blockIdx.x % teams.tiles} * teams.columns.tile);
  const unsigned lanes = teams.columns.lanes;

  // One thread finds each of the block's ranges, so that their offsets are read once, and together.
  __shared__ Range ranges[full_block];
  const auto exists = [&](unsigned slot) { return first + slot < teams.segments; };
  const auto is_long = [&](unsigned slot) { return ranges[slot].size() > teams.longest; };
  const bool finds = threadIdx.x < teams.per_block && exists(threadIdx.x);
  if (finds) ranges[threadIdx.x] = find(first + threadIdx.x);
  int put_off = __syncthreads_count(finds && is_long(threadIdx.x));

  // First each team takes its own segment, and then the block takes those that were put off.
  unsigned size = teams.size;
  unsigned slot = threadIdx.x / size;
  bool mine = exists(slot) && !is_long(slot);
#pragma unroll 1
  for (unsigned next = 0;; slot = next++) {
    work(Share{.segment = first + slot,
               .items = mine ? ranges[slot] : Range{},
               .columns = {columns.first, mine ? columns.width : 0, columns.spread},
               .slice = static_cast<int>((threadIdx.x & (size - 1)) / lanes),
               .slices = static_cast<int>(size / lanes),
               .lanes = static_cast<int>(lanes)});
    if (put_off-- == 0) return;
#pragma unroll 1
    while (!is_long(next)) ++next;
    size = blockDim.x;
    mine = true;
  }
}

}  // namespace wf::kernels
