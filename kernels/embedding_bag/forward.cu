// embedding_bag forward: a team for each bag gathers its rows, and checks indices as it goes.
#include <cmath>

#include "kernels/embedding_bag/bags.cuh"

namespace wf::kernels {
namespace {

/// Calls `work(share)` for every bag, and refuses bad offsets.
template <class Work>
__device__ void share_bags(const Bags& bags, const SegmentTeams& teams, int* status, Work work) {
  bags.segments.check_ends(status);
  share_segments(teams, [&](std::int64_t bag) { return bags.segments.checked(bag, status); }, work);
}

/// Takes means if `sizes` is not null, and records there how many rows each bag has.
template <class T>
__global__ void __launch_bounds__(full_block)
    sum_bags(Bags bags, SegmentTeams teams, Matrix<const T> weight, SampleWeights<T> sample_weights,
             Matrix<T> y, std::int64_t* sizes, int* status) {
  share_bags(bags, teams, status, [&](const Share& share) {
    Values<T> total{};
    std::int64_t size = 0;
    share.for_each([&](std::int64_t position) {
      const std::int64_t row = bags.checked_row(position, status);
      if (row == Bags::none) return;
      const Values<T> values = weight[row].load(share.columns);
      const Compute<T> factor = sample_weights[position];
      total = tabulate<T>([&](int k) { return total[k] + factor * values[k]; });
      ++size;
    });
    total = share.reduce_each(total, Sum{});

    const Span result = share.result();
    if (sizes) {
      size = share.reduce(size, Sum{});
      if (result.first == 0 && result.holds(0)) sizes[share.segment] = size;
      const Compute<T> scale = size > 0 ? 1 / static_cast<Compute<T>>(size) : 0;
      total = tabulate<T>([&](int k) { return total[k] * scale; });
    }
    y[share.segment].store(result, total);
  });
}

template <class C>
struct Candidate {
  C value;
  std::int64_t position;
};

/// Lets `warp_reduce` take a candidate.
template <class C>
__device__ Candidate<C> __shfl_xor_sync(unsigned lanes, Candidate<C> own, int distance) {
  return {::__shfl_xor_sync(lanes, own.value, distance),
          ::__shfl_xor_sync(lanes, own.position, distance)};
}

struct FirstGreatest {
  template <class C>
  __device__ Candidate<C> operator()(Candidate<C> a, Candidate<C> b) const {
    return b.value > a.value || (b.value == a.value && b.position < a.position) ? b : a;
  }
};

/// The result is that of a scan which starts from the bag's first row and moves only to a greater
/// value: the first tie wins, and a NaN wins only if it leads. Slices cannot know which row leads,
/// so they pass over every NaN, and the leading row is compared last.
template <class T>
__global__ void __launch_bounds__(full_block)
    max_bags(Bags bags, SegmentTeams teams, Matrix<const T> weight, Matrix<T> y,
             std::int64_t* winners, int* status) {
  // Unsigned, so that it is the last position when comparing and -1 when recorded.
  constexpr std::uint64_t nowhere = ~std::uint64_t{0};

  share_bags(bags, teams, status, [&](const Share& share) {
    Candidate<Compute<T>> best[pack_size<T>];
    for (auto& candidate : best) candidate = {-INFINITY, 0};
    std::uint64_t lead = nowhere;
    share.for_each([&](std::int64_t position) {
      const std::int64_t row = bags.checked_row(position, status);
      if (row == Bags::none) return;
      const Values<T> values = weight[row].load(share.columns);
      if (lead == nowhere) lead = position;
#pragma unroll
      for (int k = 0; k < pack_size<T>; ++k) {
        if (values[k] > best[k].value) best[k] = {values[k], position};
      }
    });
    if (share.slices > 1) {
      lead = share.reduce(lead, Min{});
#pragma unroll
      for (auto& candidate : best) candidate = share.reduce(candidate, FirstGreatest{});
    }

    const Span result = share.result();
    Pack<T> pack{};
    if (lead != nowhere) pack = weight[bags.indices[lead]].load_pack(result, T{});
#pragma unroll
    for (int k = 0; k < pack_size<T>; ++k) {
      if (!result.holds(k)) break;
      const bool beaten = best[k].value > static_cast<Compute<T>>(pack.at[k]);
      if (beaten) pack.at[k] = static_cast<T>(best[k].value);
      winners[share.segment * result.width + result.index(k)] = beaten ? best[k].position : lead;
    }
    y[share.segment].store_pack(result, pack);
  });
}

/// For indices that no bag uses, which must be in range all the same.
__global__ void check_indices(Bags bags, int* status) {
  for (std::int64_t position = threadIdx.x; position < bags.indices.size; position += blockDim.x) {
    bags.checked_row(position, status);
  }
}

bool attrs_fit(const EmbeddingBag& op) {
  const std::int64_t rows = op.weight.shape[0];
  if (op.padding_idx && (*op.padding_idx < -rows || *op.padding_idx >= rows)) return false;
  if (op.scale_grad_by_freq && op.mode == BagMode::max) return false;
  if (!op.per_sample_weights) return true;
  return op.mode == BagMode::sum && op.per_sample_weights->dtype == op.weight.dtype &&
         same_shape(*op.per_sample_weights, op.indices);
}

}  // namespace

bool embedding_bag_accepts(const EmbeddingBag& op, const View& y) {
  if (op.weight.rank != 2 || !is_index_list(op.indices) || !is_index_list(op.offsets)) return false;
  const View expected{
      .dtype = op.weight.dtype, .rank = 2, .shape = {bag_count(op), op.weight.shape[1]}};
  return attrs_fit(op) && alike(y, expected);
}

std::int64_t embedding_bag_record_size(const EmbeddingBag& op) {
  if (op.mode == BagMode::sum) return 0;
  const std::int64_t bags = std::max<std::int64_t>(bag_count(op), 0);
  return op.mode == BagMode::mean ? bags : bags * op.weight.shape[1];
}

cudaError_t embedding_bag_forward(const EmbeddingBag& op, const View& y, std::int64_t* record,
                                  int* status, cudaStream_t stream) {
  if (!embedding_bag_accepts(op, y)) return cudaErrorInvalidValue;
  return dispatch_floating(y.dtype, [&]<class T>(T) {
    const Bags bags(op);
    if (bags.segments.offsets.size == 0) {
      check_indices<<<1, block_for(bags.indices.size), 0, stream>>>(bags, status);
      return cudaGetLastError();
    }
    const SegmentTeams teams(op.weight, bags.segments.count, bags.segments.items);
    const Matrix<const T> weight(op.weight);
    if (op.mode == BagMode::max) {
      max_bags<T><<<teams.grid, teams.block, 0, stream>>>(bags, teams, weight, Matrix<T>(y), record,
                                                          status);
    } else {
      sum_bags<T><<<teams.grid, teams.block, 0, stream>>>(
          bags, teams, weight, SampleWeights<T>(op.per_sample_weights), Matrix<T>(y),
          op.mode == BagMode::mean ? record : nullptr, status);
    }
    return cudaGetLastError();
  });
}

}  // namespace wf::kernels
