// One thread's share of a row that `plan_rows` gave to its team.
#pragma once

#include <cstdint>

#include "kernels/common/rows.cuh"

namespace wf::kernels {

/// The pack that a member takes on one of its turns. It may start before its row but never past its
/// end, and the plan has settled the alignment of every operand, which leaves little to test here.
struct Piece : Span {
  __device__ bool holds(int k) const { return k == 0 ? first >= 0 : Span::holds(k); }
  __device__ bool is_one_access(const void* /*address*/, std::int64_t /*step*/) const {
    return static_cast<std::uint64_t>(first) < whole_below;
  }

  std::uint64_t whole_below;
  int turn;
};

/// A range of pieces, and its own iterator.
template <bool fixed_columns>
struct Pieces {
  struct End {};

  __device__ Pieces begin() const { return *this; }
  __device__ End end() const { return {}; }
  __device__ Piece operator*() const {
    if constexpr (fixed_columns) __builtin_assume(piece.first >= 0);
    return piece;
  }
  __device__ bool operator!=(End) const { return piece.first < piece.width; }
  __device__ void operator++() {
    piece.first += advance;
    ++piece.turn;
  }

  Piece piece;
  int advance;
};

__device__ inline std::int64_t thread_in_grid() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

/// A team past the last row has no pieces, but its threads must still call `reduce`. Where the plan
/// has `RowNeeds::fixed_columns`, saying so here spares the tests for a row's head.
template <class T, int N, bool fixed_columns = false>
class Team {
 public:
  /// The team's row is its own index in the grid, plus `skipped_rows`.
  __device__ explicit Team(const Rows<N>& rows, std::int64_t skipped_rows = 0) : rows_(rows) {
    const std::int64_t group = thread_in_grid() >> (rows.member_bits + rows.interleaved_bits);
    index_ =
        skipped_rows + (group << rows.interleaved_bits) + (threadIdx.x & (rows.interleaved() - 1));
    has_row_ = index_ < rows.axes.count;
    at_ = rows.axes.offsets(index_);
  }

  __device__ std::int64_t index() const { return index_; }
  __device__ bool has_row() const { return has_row_; }
  __device__ int member() const {
    return (threadIdx.x >> rows_.interleaved_bits) & (rows_.members() - 1);
  }
  /// True for one thread of each row.
  __device__ bool leads() const { return has_row() && member() == 0; }

  __device__ Row<const T> input(int operand) const {
    return {start(operand), rows_.steps[operand]};
  }
  __device__ Row<T> output(int operand) const { return {start(operand), rows_.steps[operand]}; }

  /// This member's packs. Several blocks may share a row, each as one `part` of `parts`.
  __device__ Pieces<fixed_columns> pieces(int part = 0, int parts = 1) const {
    const int turn_width = rows_.members() * pack_size<T>;
    const unsigned peel_mask = fixed_columns ? 0 : rows_.peel_mask;
    const int peeled = (reinterpret_cast<std::uintptr_t>(start(0)) & peel_mask) / sizeof(T);
    const Span first{part * turn_width + member() * rows_.lead - peeled,
                     has_row() ? rows_.width : 0, rows_.spread};
    return {{first, rows_.whole_below, 0}, parts * turn_width};
  }

  /// Every thread of the block must call this, and each gets the result for its own row.
  template <class Value, class Op>
  __device__ Value reduce(Value value, Op op) const {
    return team_reduce(value, op, rows_.group_threads(), rows_.interleaved());
  }

 private:
  __device__ T* start(int operand) const {
    return static_cast<T*>(rows_.data[operand]) + at_[operand];
  }

  const Rows<N>& rows_;
  std::int64_t index_;
  bool has_row_;
  Offsets<N> at_;
};

/// This thread's first slot in the `region`th 16 bytes of `RowNeeds::bytes_per_turn`. Its slots are
/// a block's threads apart, so there are no bank conflicts, and no other thread uses them, so there
/// are no barriers.
__device__ inline uint4* kept_slots(const Teams& teams, int region) {
  extern __shared__ uint4 slots[];
  return slots + region * teams.kept_turns * blockDim.x + threadIdx.x;
}

/// An input that is needed twice and read from device memory once. Only the end of a row that
/// outgrows shared memory is read again.
template <class T>
class KeptRow {
 public:
  /// `fill` stands for the elements outside the row.
  __device__ KeptRow(Row<const T> row, const Teams& teams, int region, Compute<T> fill = 0)
      : row_(row), slots_(kept_slots(teams, region)), kept_turns_(teams.kept_turns), fill_(fill) {}

  __device__ Values<T> load(Piece piece) const {
    const Pack<T> pack = row_.load_pack(piece, fill_);
    if (piece.turn < kept_turns_) store_aligned(slots_ + piece.turn * blockDim.x, pack);
    return widen(pack);
  }

  /// For a piece that this thread has loaded.
  __device__ Values<T> again(Piece piece) const {
    const bool is_kept = __builtin_expect(piece.turn < kept_turns_, true);
    return widen(is_kept ? load_aligned<T>(slots_ + piece.turn * blockDim.x)
                         : reload(row_, piece, fill_));
  }

 private:
  // Out of line, as it is rare and every pass would have a copy.
  __device__ __noinline__ static Pack<T> reload(Row<const T> row, Piece piece, T fill) {
    __builtin_assume(piece.first >= 0);  // The first turn is always kept.
    return row.load_pack(piece, fill);
  }

  Row<const T> row_;
  uint4* slots_;
  int kept_turns_;
  T fill_;
};

}  // namespace wf::kernels
