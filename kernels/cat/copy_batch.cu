// Each copy moves the widest words, up to 16 bytes, that its addresses and strides allow. It gets
// blocks in proportion to its size, so a small input beside a large one launches no idle blocks.
#include "kernels/cat/copy_batch.hpp"

#include <algorithm>

#include "kernels/common/axes.cuh"
#include "kernels/common/grid.cuh"

namespace wf::kernels {
namespace {

constexpr int widest_word = 16;
constexpr int words_per_thread = 4;

struct Move {
  char* to;
  const char* from;
};

__device__ const CopyList::Copy& copy_of_block(const CopyList& list) {
  int found = 0;
#pragma unroll 1
  for (int past = list.copy_count; past - found > 1;) {
    const int middle = (found + past) >> 1;
    (list.copies[middle].first_block <= blockIdx.x ? found : past) = middle;
  }
  return list.copies[found];
}

/// Costs a division for each axis but one.
__device__ Move locate(const CopyList& list, const CopyList::Copy& copy, std::uint64_t word) {
  Move move{copy.to, copy.from};
#pragma unroll 1
  for (int index = copy.inner_axis;; ++index) {
    const CopyList::Axis& axis = list.axes[index];
    const bool last = index == copy.outer_axis;
    const std::uint64_t outer = last ? 0 : word / axis.extent;
    move.to += (word - outer * axis.extent) * axis.to_step;
    move.from += (word - outer * axis.extent) * axis.from_step;
    if (last) return move;
    word = outer;
  }
}

/// All loads come before the first store, so that they are in flight together.
template <class Word>
__device__ void move_words(const Move (&moves)[words_per_thread], int count) {
  Word words[words_per_thread];
#pragma unroll
  for (int k = 0; k < words_per_thread; ++k) {
    if (k < count) words[k] = __ldg(reinterpret_cast<const Word*>(moves[k].from));
  }
#pragma unroll
  for (int k = 0; k < words_per_thread; ++k) {
    if (k < count) *reinterpret_cast<Word*>(moves[k].to) = words[k];
  }
}

__global__ void __launch_bounds__(full_block) copy_many(const __grid_constant__ CopyList list) {
  const CopyList::Copy& copy = copy_of_block(list);
  std::int64_t word =
      std::int64_t{blockIdx.x - copy.first_block} * blockDim.x * words_per_thread + threadIdx.x;

  Move moves[words_per_thread];
  int count = 0;
#pragma unroll
  for (Move& move : moves) {
    if (word >= copy.words) break;
    move = locate(list, copy, word);
    word += blockDim.x;
    ++count;
  }

  switch (copy.word_bytes) {
    case 1: return move_words<std::uint8_t>(moves, count);
    case 2: return move_words<std::uint16_t>(moves, count);
    case 4: return move_words<std::uint32_t>(moves, count);
    case 8: return move_words<uint2>(moves, count);
    default: return move_words<uint4>(moves, count);
  }
}

int lowest_bit(std::uintptr_t bits) { return bits & -bits; }

}  // namespace

/// Runs of bytes that are contiguous on both sides, and the axes along which they repeat.
struct CopyBatch::Plan {
  char* to;
  const char* from;
  std::int64_t run_bytes;
  int rank = 0;
  CopyList::Axis axes[max_rank];
};

void CopyBatch::add(const View& to, const View& from) {
  const int element = size_of(to.dtype);
  // In the order of `to`, so that stores coalesce and tensors that are permuted alike have one
  // axis.
  const Axes<2> axes = collapse_by_stride({to, from});
  const bool contiguous = axes.strides[0][0] == 1 && axes.strides[0][1] == 1;

  Plan plan{to.as<char>(), from.as<const char>(), contiguous ? axes.extents[0] * element : element};
  std::uintptr_t starts = widest_word | reinterpret_cast<std::uintptr_t>(plan.to) |
                          reinterpret_cast<std::uintptr_t>(plan.from);
  for (int axis = contiguous ? 1 : 0; axis < axes.rank; ++axis) {
    const CopyList::Axis outer{axes.extents[axis], axes.strides[axis][0] * element,
                               axes.strides[axis][1] * element};
    plan.axes[plan.rank++] = outer;
    starts |= outer.to_step | outer.from_step;
  }

  // An odd end would narrow every word of a long run, so it becomes a copy of its own.
  const int word = lowest_bit(starts);
  const std::int64_t tail = plan.run_bytes % word;
  if (tail != 0 && plan.run_bytes > 8 * word) {
    plan.run_bytes -= tail;
    push(plan, word);
    plan.to += plan.run_bytes;
    plan.from += plan.run_bytes;
    plan.run_bytes = tail;
  }
  push(plan, lowest_bit(starts | plan.run_bytes));
}

void CopyBatch::push(const Plan& plan, int word_bytes) {
  if (list_.copy_count == CopyList::max_copies ||
      list_.axis_count + plan.rank >= CopyList::max_axes) {
    launch();
  }
  CopyList::Copy& copy = list_.copies[list_.copy_count++];
  copy = {.to = plan.to,
          .from = plan.from,
          .words = plan.run_bytes / word_bytes,
          .word_bytes = static_cast<std::uint8_t>(word_bytes),
          .inner_axis = static_cast<std::uint8_t>(list_.axis_count)};
  if (copy.words > 1 || plan.rank == 0)
    list_.axes[list_.axis_count++] = {copy.words, word_bytes, word_bytes};
  for (int axis = 0; axis < plan.rank; ++axis) {
    list_.axes[list_.axis_count++] = plan.axes[axis];
    copy.words *= plan.axes[axis].extent;
  }
  copy.outer_axis = list_.axis_count - 1;
}

void CopyBatch::launch() {
  std::int64_t most = 0;
  for (int i = 0; i < list_.copy_count; ++i) most = std::max(most, list_.copies[i].words);
  const int block = block_for(ceil_div(most, words_per_thread));

  std::int64_t blocks = 0;
  for (int i = 0; i < list_.copy_count; ++i) {
    list_.copies[i].first_block = blocks;
    blocks += ceil_div(list_.copies[i].words, block * words_per_thread);
  }
  copy_many<<<grid_of(blocks), block, 0, stream_>>>(list_);
  list_.copy_count = 0;
  list_.axis_count = 0;
}

cudaError_t CopyBatch::finish() {
  if (list_.copy_count > 0) launch();
  return cudaGetLastError();
}

}  // namespace wf::kernels
