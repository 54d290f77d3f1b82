// embedding_bag backward. A counting sort groups the uses of each row, and a team for each row then
// adds them up in registers. So halves are rounded once without a float32 copy of the table, each
// row is written once, and no float atomic flushes a subnormal gradient.
#include "kernels/embedding_bag/groups.cuh"

namespace wf::kernels {
namespace {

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

/// A row that most indices name would keep one block busy long after the rest. So the sorted uses
/// are cut into runs, and those that lie within one group are summed first, all over the device.
constexpr std::int64_t run_length = 128;

/// The whole runs within a group.
__device__ Range runs_in(Range uses) {
  const std::int64_t first = ceil_div(uses.begin, run_length);
  return {first, max(first, std::int64_t(std::uint64_t(uses.end) / run_length))};
}

template <class T>
struct RowGradient {
  /// Scaling each term, not the total, keeps a mean of huge gradients from overflowing.
  __device__ Compute<T> scale(Range uses) const {
    return by_frequency ? 1 / static_cast<Compute<T>>(uses.size()) : 1;
  }

  __device__ void add_use(std::int64_t use, Compute<T> scale, Span columns,
                          Values<T>& total) const {
    const Values<T> term = use_gradient(groups.uses[use], columns);
    total = tabulate<T>([&](int k) { return total[k] + scale * term[k]; });
  }

  /// This thread's columns of a run's sum. Both kernels have the blocks and lanes of `teams`.
  __device__ Values<T>& run_sum(const SegmentTeams& teams, std::int64_t run) const {
    const int lanes = teams.columns.lanes;
    const std::int64_t tile = run * teams.tiles + blockIdx.x % teams.tiles;
    return run_sums[tile * lanes + (threadIdx.x & (lanes - 1))];
  }

  Groups groups;
  UseGradient<T> use_gradient;
  bool by_frequency;
  Values<T>* run_sums;  ///< [runs, tiles, lanes]
};

/// A block of one warp for each tile of each run.
template <class T>
__global__ void sum_runs(Integers indices, SegmentTeams teams, RowGradient<T> in) {
  const Columns& layout = teams.columns;
  const std::int64_t run = blockIdx.x / teams.tiles;
  const Range own{run * run_length, (run + 1) * run_length};
  if (own.end > *in.groups.allotted) return;
  const Range uses = in.groups[indices[in.groups.uses[own.begin].position]];
  if (own.end > uses.end) return;

  const Span columns = layout.from(std::int64_t{blockIdx.x % teams.tiles} * layout.tile);
  const Compute<T> scale = in.scale(uses);
  const int slice = threadIdx.x / layout.lanes;
  Values<T> total{};
  std::int64_t use = own.begin + slice;
#pragma unroll 1
  do {
    in.add_use(use, scale, columns, total);
    use += warp_size / layout.lanes;
  } while (use < own.end);
  total = warp_reduce(total, Each<Sum>{}, warp_size, layout.lanes);
  if (slice == 0) in.run_sum(teams, run) = total;
}

/// A row's terms are its uses, but for each whole run that run's sum stands in their place.
template <class T>
__global__ void __launch_bounds__(full_block)
    weight_gradient(SegmentTeams teams, RowGradient<T> in, Matrix<T> dweight) {
  const auto terms_of = [&](std::int64_t row) {
    const Range uses = in.groups[row];
    return Range{uses.begin, uses.end - runs_in(uses).size() * (run_length - 1)};
  };
  share_segments(teams, terms_of, [&](const Share& share) {
    const Range uses = share.items.size() > 0 ? in.groups[share.segment] : Range{};
    const Range runs = runs_in(uses);
    const Compute<T> scale = in.scale(uses);
    const Span columns = share.columns;
    Values<T> total{};
    share.for_each([&](std::int64_t term) {
      const std::int64_t nth = term - runs.begin * run_length;
      if (nth < 0 || nth >= runs.size()) {
        return in.add_use(nth < 0 ? term : term + runs.size() * (run_length - 1), scale, columns,
                          total);
      }
      total = Each<Sum>{}(total, in.run_sum(teams, runs.begin + nth));
    });
    dweight[share.segment].store(share.result(), share.reduce(total, Each<Sum>{}));
  });
}

template <class T>
void launch_weight_gradient(const EmbeddingBag& op, const UseGradient<T>& use_gradient,
                            const View& dweight, void* workspace, cudaStream_t stream) {
  const Bags bags(op);
  const std::int64_t uses = bags.segments.items;
  void* const run_sums = static_cast<char*>(workspace) + Groups::bytes(bags.rows, uses);
  const RowGradient<T> in{Groups(bags.rows, workspace), use_gradient, op.scale_grad_by_freq,
                          static_cast<Values<T>*>(run_sums)};
  const SegmentTeams teams(dweight, bags.rows, uses);

  launch_group_uses(bags, in.groups, stream);
  if (uses >= run_length) {
    sum_runs<T><<<grid_of(uses / run_length * teams.tiles), warp_size, 0, stream>>>(bags.indices,
                                                                                    teams, in);
  }
  weight_gradient<T><<<teams.grid, teams.block, 0, stream>>>(teams, in, Matrix<T>(dweight));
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
  const std::int64_t uses = op.indices.size();
  const Columns columns(op.weight);
  const std::int64_t whole_tiles = ceil_div(columns.width, columns.tile) * columns.tile;
  return Groups::bytes(op.weight.shape[0], uses) +
         uses / run_length * whole_tiles * compute_size(op.weight.dtype);
}

cudaError_t embedding_bag_backward(const EmbeddingBag& op, const View& dy,
                                   const std::int64_t* record, const EmbeddingBagGradients& grads,
                                   void* workspace, cudaStream_t stream) {
  if (!embedding_bag_accepts(op, dy) || !gradients_fit(op, grads)) return cudaErrorInvalidValue;
  return dispatch_floating(dy.dtype, [&]<class T>(T) {
    const Bags bags(op);
    if (grads.weight.size() > 0) {
      const UseGradient<T> use_gradient{op.mode, Matrix<const T>(dy),
                                        SampleWeights<T>(op.per_sample_weights), record};
      launch_weight_gradient(op, use_gradient, grads.weight, workspace, stream);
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
