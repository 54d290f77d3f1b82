// A counting sort of the uses of a table by row.
#include "kernels/embedding_bag/groups.cuh"

namespace wf::kernels {
namespace {

enum Step : int { clear, count, allot, place };

/// Gives each group room in `uses`, with one atomic a warp. Their order does not matter, so this
/// needs no scan over the whole table. All 32 lanes must call it.
__device__ void allot_group(const Groups& groups, std::int64_t row, std::int64_t rows) {
  const int lane = threadIdx.x % warp_size;
  const unsigned long long own = row < rows ? groups.of_row[row].count : 0;
  unsigned long long through = own;
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const unsigned long long before = __shfl_up_sync(all_lanes, through, distance);
    if (lane >= distance) through += before;
  }
  unsigned long long base = 0;
  if (lane == warp_size - 1) base = atomicAdd(groups.allotted, through);
  base = __shfl_sync(all_lanes, base, warp_size - 1);
  if (row < rows) groups.of_row[row].end = base + through - own;
}

/// Runs the steps from `first` to `last`, with a thread for each row and for each position. Every
/// step needs the one before it to be complete, so only a single block can run more than one.
__global__ void __launch_bounds__(full_block)
    group_uses(Bags bags, Groups groups, Step first, Step last) {
  const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::int64_t row = thread < bags.segments.items ? bags.indices[thread] : bags.padding;
  const auto begins = [&](Step step) {
    if (step < first || step > last) return false;
    if (step > first) __syncthreads();
    return true;
  };

  if (begins(clear) && thread <= bags.rows) groups.of_row[thread] = {};
  if (begins(count) && row != bags.padding) atomicAdd(&groups.of_row[row].count, 1);
  if (begins(allot)) allot_group(groups, thread, bags.rows);
  if (begins(place) && row != bags.padding) {
    groups.uses[atomicAdd(&groups.of_row[row].end, 1)] = {thread, bags.segments.holding(thread)};
  }
}

}  // namespace

void launch_group_uses(const Bags& bags, const Groups& groups, cudaStream_t stream) {
  const std::int64_t rows = bags.rows + 1;
  const std::int64_t uses = bags.segments.items;
  if (std::max(rows, uses) <= full_block) {
    group_uses<<<1, block_for(std::max(rows, uses)), 0, stream>>>(bags, groups, clear, place);
    return;
  }
  for (const Step step : {clear, count, allot, place}) {
    const std::int64_t threads = step == clear || step == allot ? rows : uses;
    if (threads == 0) continue;
    group_uses<<<grid_for(threads), block_for(threads), 0, stream>>>(bags, groups, step, step);
  }
}

}  // namespace wf::kernels
