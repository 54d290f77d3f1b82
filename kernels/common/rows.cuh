// How threads are laid over the rows of strided tensors. A row is the elements along one axis, and
// a team is the threads that share it: a few lanes for a short row, up to a block for a long one.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "kernels/common/axes.cuh"
#include "kernels/common/grid.cuh"
#include "kernels/common/pack.cuh"
#include "kernels/common/reduce.cuh"

namespace wf::kernels {

/// Kernels that ptxas would squeeze into 64 registers, and spill, also state 1 block in their
/// launch bounds.
inline constexpr int max_block_threads = 512;

/// The shape of the teams. From the low bits to the high, a thread's index in the grid gives its
/// row among `interleaved` neighbours, its place in the team, and the group of such neighbours.
struct Teams {
  __host__ __device__ int members() const { return 1 << member_bits; }
  __host__ __device__ int interleaved() const { return 1 << interleaved_bits; }
  __host__ __device__ int group_threads() const { return 1 << (member_bits + interleaved_bits); }

  std::int64_t width = 0;
  int member_bits = 0;
  /// Where rows run across memory, adjacent lanes take adjacent rows, so that accesses coalesce.
  int interleaved_bits = 0;
  /// The distance between adjacent members' packs, and between a pack's elements. They are
  /// (pack size, 1) for 16-byte accesses, and else (1, members), which coalesces single elements.
  int lead = 1;
  int spread = 1;
  /// 15 if packs are cut at the 16-byte boundaries of each row of the first operand, or else 0.
  unsigned peel_mask = 0;
  /// A pack that starts below this, and not before the row, is one access in every operand.
  std::uint64_t whole_below = 0;
  /// The most packs that a member takes from a row, and how many of them stay in shared memory.
  std::int64_t turns = 0;
  int kept_turns = 0;
};

struct Grid {
  dim3 blocks;
  int threads = 0;
  int shared_bytes = 0;
};

/// The rows of N operands that have one shape.
template <int N>
struct Rows : Teams {
  Axes<N> axes;
  void* data[N];
  std::int64_t steps[N];
  Grid grid;
};

struct RowNeeds {
  /// The shared memory that a thread would like for each of its turns.
  int bytes_per_turn = 0;
  /// Whether a member must get the same columns of every row, so that packs cannot follow a row's
  /// own alignment.
  bool fixed_columns = false;
  /// False if the kernel also takes pieces of a row that is no operand, and is not dense and
  /// aligned.
  bool may_pack = true;
  bool may_interleave = true;
  /// The packs that a member takes before a team grows past a warp.
  int packs_per_member = 4;
  /// An operand that has one value a row, and so is never taken in pieces.
  int per_row_operand = -1;
};

namespace detail {

inline constexpr int max_interleaved = block_reduce_slots / (max_block_threads / warp_size);
inline constexpr int short_rows_block_threads = 128;
/// With `block_reduce`'s own, this fits every GPU from sm_80 on.
inline constexpr int max_shared_bytes = 96 << 10;
inline constexpr int shared_bytes_without_opt_in = 40 << 10;

inline int bits_to_count(std::int64_t count) {
  return count > 1 ? std::bit_width(static_cast<std::uint64_t>(count - 1)) : 0;
}

inline int phase(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % pack_bytes;
}

/// Whether each operand's rows are dense, and start where the first operand's do within 16 bytes.
template <int N>
bool suits_packs(const Rows<N>& rows, int pack, int per_row_operand) {
  for (int i = 0; i < N; ++i) {
    if (i == per_row_operand) continue;
    if (rows.steps[i] != 1 || phase(rows.data[i]) != phase(rows.data[0])) return false;
    for (int axis = 0; axis < rows.axes.rank; ++axis) {
      if ((rows.axes.strides[axis][i] - rows.axes.strides[axis][0]) % pack != 0) return false;
    }
  }
  return true;
}

template <int N>
bool every_row_is_aligned(const Rows<N>& rows, int pack) {
  for (int axis = 0; axis < rows.axes.rank; ++axis) {
    if (rows.axes.strides[axis][0] % pack != 0) return false;
  }
  return phase(rows.data[0]) == 0;
}

/// A pack for each lane until the group fills a warp. Then more turns, and then more warps.
inline int member_bits_for(std::int64_t packs, int interleaved, int packs_per_member) {
  const std::int64_t in_a_warp = std::min<std::int64_t>(packs, warp_size / interleaved);
  const std::int64_t wanted = std::max(in_a_warp, ceil_div(packs, packs_per_member));
  return bits_to_count(std::min<std::int64_t>(wanted, max_block_threads / interleaved));
}

}  // namespace detail

/// The axis that `dim` names. As in PyTorch, a scalar is one row of one element.
inline std::optional<int> row_axis(std::int64_t dim, const View& view) {
  return axis_of(dim, std::max(view.rank, 1));
}

inline std::int64_t row_width(const View& view, int axis) {
  return view.rank == 0 ? 1 : view.shape[axis];
}

/// Gives `rows` a grid with at least `teams` teams.
template <int N>
void set_grid(Rows<N>& rows, std::int64_t teams, int bytes_per_turn) {
  const std::int64_t threads = ceil_div(teams, rows.interleaved()) * rows.group_threads();
  Grid& grid = rows.grid;
  grid.threads = rows.group_threads() > warp_size
                     ? rows.group_threads()
                     : std::clamp<std::int64_t>(ceil_div(threads, warp_size) * warp_size, warp_size,
                                                detail::short_rows_block_threads);
  grid.blocks.x = grid_of(ceil_div(threads, grid.threads));
  if (bytes_per_turn > 0) {
    const int turn_bytes = bytes_per_turn * grid.threads;
    rows.kept_turns = std::min<std::int64_t>(rows.turns, detail::max_shared_bytes / turn_bytes);
    grid.shared_bytes = rows.kept_turns * turn_bytes;
  }
}

/// Plans a team for each row along `axis`. Rows are numbered by the first operand's layout alone,
/// so a forward and a backward pass that both put it first agree.
template <int N>
Rows<N> plan_rows(const View (&operands)[N], int axis, RowNeeds needs = {}) {
  Rows<N> rows;
  rows.width = row_width(operands[0], axis);
  rows.axes = collapse_by_stride(operands, axis);
  for (int i = 0; i < N; ++i) {
    rows.data[i] = operands[i].data;
    rows.steps[i] = operands[i].strides[axis];
  }

  if (needs.may_interleave && rows.steps[0] > std::max<std::int64_t>(rows.axes.strides[0][0], 1)) {
    rows.interleaved_bits = detail::bits_to_count(
        std::min<std::int64_t>(rows.axes.extents[0], detail::max_interleaved));
  }
  const int pack = pack_bytes / size_of(operands[0].dtype);
  rows.member_bits = detail::member_bits_for(ceil_div(rows.width, pack), rows.interleaved(),
                                             needs.packs_per_member);

  const bool aligned = detail::every_row_is_aligned(rows, pack);
  if (needs.may_pack && (aligned || !needs.fixed_columns) &&
      detail::suits_packs(rows, pack, needs.per_row_operand)) {
    rows.whole_below = std::max<std::int64_t>(rows.width - pack + 1, 0);
    rows.lead = pack;
    rows.peel_mask = aligned ? 0 : pack_bytes - 1;
  } else {
    rows.spread = rows.members();
  }
  rows.turns = ceil_div(rows.width + (rows.peel_mask != 0 ? pack - 1 : 0), rows.members() * pack);
  set_grid(rows, rows.axes.count, needs.bytes_per_turn);
  return rows;
}

/// Launches `kernel(rows, arguments...)` on the planned grid, unless that is empty.
template <int N, class... Parameters>
cudaError_t launch_rows(void (*kernel)(Rows<N>, Parameters...), cudaStream_t stream,
                        const Rows<N>& rows, std::type_identity_t<Parameters>... arguments) {
  const Grid& grid = rows.grid;
  if (grid.blocks.x == 0) return cudaSuccess;
  if (grid.shared_bytes > detail::shared_bytes_without_opt_in) {
    const cudaError_t error = cudaFuncSetAttribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, detail::max_shared_bytes);
    if (error != cudaSuccess) return error;
  }
  kernel<<<grid.blocks, grid.threads, grid.shared_bytes, stream>>>(rows, arguments...);
  return cudaGetLastError();
}

}  // namespace wf::kernels
