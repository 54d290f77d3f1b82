// embedding_bag backward. A counting sort groups the uses of each row, and a team for each row then
// adds them up in registers. So halves are rounded once without a float32 copy of the table, each
// row is written once, and no float atomic flushes a subnormal gradient.
#include "kernels/embedding_bag/bags.cuh"

namespace wf::kernels {
namespace {

struct alignas(16) Use {
  std::int64_t position;
  std::int64_t bag;
};

/// The uses of one row are the `count` before `end`.
struct alignas(16) Group {
  unsigned long long count;
  unsigned long long end;
};

struct Workspace {
  Workspace(const Bags& bags, void* memory)
      : groups(static_cast<Group*>(memory)),
        allotted(&groups[bags.rows].end),
        uses(reinterpret_cast<Use*>(groups + bags.rows + 1)) {}

  Group* groups;  ///< One for each row, and one that holds `allotted`.
  unsigned long long* allotted;
  Use* uses;
};

enum Step : int { clear, count, allot, place };

/// Gives each group room in `uses`, with one atomic a warp. Their order does not matter, so this
/// needs no scan over the whole table. All 32 lanes must call it.
__device__ void allot_group(const Workspace& work, std::int64_t row, std::int64_t rows) {
  const int lane = threadIdx.x % warp_size;
  const unsigned long long own = row < rows ? work.groups[row].count : 0;
  unsigned long long through = own;
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const unsigned long long before = __shfl_up_sync(all_lanes, through, distance);
    if (lane >= distance) through += before;
  }
  unsigned long long base = 0;
  if (lane == warp_size - 1) base = atomicAdd(work.allotted, through);
  base = __shfl_sync(all_lanes, base, warp_size - 1);
  if (row < rows) work.groups[row].end = base + through - own;
}

/// Runs the steps from `first` to `last`, with a thread for each row and for each position. Every
/// step needs the one before it to be complete, so only a single block can run more than one.
__global__ void __launch_bounds__(full_block)
    group_uses(Bags bags, Workspace work, Step first, Step last) {
  const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::int64_t row = thread < bags.segments.items ? bags.indices[thread] : bags.padding;
  const auto begins = [&](Step step) {
    if (step < first || step > last) return false;
    if (step > first) __syncthreads();
    return true;
  };

  if (begins(clear) && thread <= bags.rows) work.groups[thread] = {};
  if (begins(count) && row != bags.padding) atomicAdd(&work.groups[row].count, 1);
  if (begins(allot)) allot_group(work, thread, bags.rows);
  if (begins(place) && row != bags.padding) {
    work.uses[atomicAdd(&work.groups[row].end, 1)] = {thread, bags.segments.holding(thread)};
  }
}

void launch_group_uses(const Bags& bags, const Workspace& work, cudaStream_t stream) {
  const std::int64_t rows = bags.rows + 1;
  const std::int64_t uses = bags.segments.items;
  if (std::max(rows, uses) <= full_block) {
    group_uses<<<1, block_for(std::max(rows, uses)), 0, stream>>>(bags, work, clear, place);
    return;
  }
  for (const Step step : {clear, count, allot, place}) {
    const std::int64_t threads = step == clear || step == allot ? rows : uses;
    if (threads == 0) continue;
    group_uses<<<grid_for(threads), block_for(threads), 0, stream>>>(bags, work, step, step);
  }
}

/// What one use of a row passes back to it.
template <class T>
struct UseGradient {
  __device__ Values<T> operator()(const Use& use, Span columns) const {
    const Values<T> incoming = dy[use.bag].load(columns);
    if (mode == BagMode::max) {
      const std::int64_t* winners = record + use.bag * columns.width;
      return tabulate<T>([&](int k) {
        return columns.holds(k) && winners[columns.index(k)] == use.position ? incoming[k] : 0;
      });
    }
    const Compute<T> factor = mode == BagMode::mean ? 1 / static_cast<Compute<T>>(record[use.bag])
                                                    : sample_weights[use.position];
    return tabulate<T>([&](int k) { return factor * incoming[k]; });
  }

  BagMode mode;
  Matrix<const T> dy;
  SampleWeights<T> sample_weights;
  const std::int64_t* record;
};

template <class T>
__global__ void __launch_bounds__(full_block)
    weight_gradient(SegmentTeams teams, Workspace work, UseGradient<T> gradient, bool by_frequency,
                    Matrix<T> dweight) {
  const auto uses_of = [&](std::int64_t row) {
    const Group group = work.groups[row];
    return Range{static_cast<std::int64_t>(group.end - group.count),
                 static_cast<std::int64_t>(group.end)};
  };
  share_segments(teams, uses_of, [&](const Share& share) {
    // Scaling each term, not the total, keeps a mean of huge gradients from overflowing.
    const Compute<T> scale = by_frequency ? 1 / static_cast<Compute<T>>(share.items.size()) : 1;
    Values<T> total{};
    share.for_each([&](std::int64_t use) {
      const Values<T> term = gradient(work.uses[use], share.columns);
      total = tabulate<T>([&](int k) { return total[k] + scale * term[k]; });
    });
    dweight[share.segment].store(share.result(), share.reduce_each(total, Sum{}));
  });
}

/// `columns.lanes` threads for each position take the dot product of its row and its bag's dy.
template <class T>
__global__ void __launch_bounds__(full_block)
    sample_weight_gradient(Bags bags, Columns columns, Matrix<const T> weight, Matrix<const T> dy,
                           Row<T> gradient) {
  const unsigned lanes = columns.lanes;
  const std::int64_t position =
      std::int64_t{blockIdx.x} * (blockDim.x / lanes) + threadIdx.x / lanes;
  const std::int64_t row = position < bags.segments.items ? bags.indices[position] : bags.padding;

  Compute<T> dot = 0;
  if (row != bags.padding) {
    const std::int64_t bag = bags.segments.holding(position);
#pragma unroll 1
    for (Span span = columns.from(0); span.holds(0); span.first += columns.tile) {
      const Values<T> values = weight[row].load(span);
      const Values<T> incoming = dy[bag].load(span);
      dot += fold<T>(Sum{}, [&](int k) { return values[k] * incoming[k]; });
    }
  }
  dot = warp_reduce(dot, Sum{}, lanes);
  if (position < bags.indices.size && threadIdx.x % lanes == 0)
    gradient.data[position * gradient.step] = dot;
}

bool gradients_fit(const EmbeddingBag& op, const EmbeddingBagGradients& grads) {
  if (!alike(grads.weight, op.weight)) return false;
  if (!grads.per_sample_weights) return true;
  return op.per_sample_weights && alike(*grads.per_sample_weights, *op.per_sample_weights);
}

}  // namespace

std::size_t embedding_bag_workspace_bytes(const EmbeddingBag& op) {
  return (op.weight.shape[0] + 1) * sizeof(Group) + op.indices.size() * sizeof(Use);
}

cudaError_t embedding_bag_backward(const EmbeddingBag& op, const View& dy,
                                   const std::int64_t* record, const EmbeddingBagGradients& grads,
                                   void* workspace, cudaStream_t stream) {
  if (!embedding_bag_accepts(op, dy) || !gradients_fit(op, grads)) return cudaErrorInvalidValue;
  return dispatch_floating(dy.dtype, [&]<class T>(T) {
    const Bags bags(op);
    if (grads.weight.size() > 0) {
      const Workspace work(bags, workspace);
      launch_group_uses(bags, work, stream);
      const SegmentTeams teams(grads.weight, bags.rows, bags.segments.items);
      const UseGradient<T> gradient{op.mode, Matrix<const T>(dy),
                                    SampleWeights<T>(op.per_sample_weights), record};
      weight_gradient<T><<<teams.grid, teams.block, 0, stream>>>(
          teams, work, gradient, op.scale_grad_by_freq, Matrix<T>(grads.weight));
    }
    if (grads.per_sample_weights && bags.indices.size > 0) {
      const Columns columns(op.weight);
      const std::int64_t threads = bags.indices.size * columns.lanes;
      const View& gradient = *grads.per_sample_weights;
      sample_weight_gradient<T><<<grid_for(threads), block_for(threads), 0, stream>>>(
          bags, columns, Matrix<const T>(op.weight), Matrix<const T>(dy),
          Row<T>{gradient.as<T>(), gradient.strides[0]});
    }
    return cudaGetLastError();
  });
}

}  // namespace wf::kernels
