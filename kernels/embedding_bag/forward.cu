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

/// Some of a bag's rows, added up.
template <class T>
struct Total {
  __device__ Total operator+(const Total& other) const {
    return {Each<Sum>{}(values, other.values), rows + other.rows};
  }

  Values<T> values;
  std::int64_t rows;
};

/// Takes means if `sizes` is not null, and records there how many rows each bag has.
template <class T>
__global__ void __launch_bounds__(full_block)
    sum_bags(Bags bags, SegmentTeams teams, Matrix<const T> weight, SampleWeights<T> sample_weights,
             Matrix<T> y, std::int64_t* sizes, int* status) {
  share_bags(bags, teams, status, [&](const Share& share) {
    Total<T> total{};
    share.for_each([&](std::int64_t position) {
      const std::int64_t row = bags.checked_row(position, status);
      if (row == Bags::none) return;
      const Values<T> values = weight[row].load(share.columns);
      const Compute<T> factor = sample_weights[position];
      total = total + Total<T>{tabulate<T>([&](int k) { return factor * values[k]; }), 1};
    });
    total = share.reduce(total, Sum{});

    const Span result = share.result();
    Compute<T> scale = 1;
    if (sizes && total.rows > 0) scale /= static_cast<Compute<T>>(total.rows);
    if (sizes && result.first == 0 && result.holds(0)) sizes[share.segment] = total.rows;
    y[share.segment].store(result, tabulate<T>([&](int k) { return total.values[k] * scale; }));
  });
}

/// Unsigned, so that it is the last position when comparing and -1 when recorded.
constexpr std::uint64_t nowhere = ~std::uint64_t{0};

/// Of some of a bag's rows: the first of the greatest values above -inf, and the first row.
template <class T>
struct Greatest {
  Values<T> values;
  std::uint64_t positions[pack_size<T>];
  std::uint64_t lead;
};

struct FirstGreatest {
  template <class T>
  __device__ Greatest<T> operator()(Greatest<T> a, const Greatest<T>& b) const {
#pragma unroll
    for (int k = 0; k < pack_size<T>; ++k) {
      const bool earlier_tie = (b.values[k] == a.values[k]) & (b.positions[k] < a.positions[k]);
      if (earlier_tie | (b.values[k] > a.values[k])) {
        a.values[k] = b.values[k];
        a.positions[k] = b.positions[k];
      }
    }
    a.lead = min(a.lead, b.lead);
    return a;
  }
};

/// The result is that of a scan which starts from the bag's first row and moves only to a greater
/// value: the first tie wins, and a NaN wins only if it leads. Slices cannot know which row leads,
/// so they pass over every NaN, and the leading row is compared last.
template <class T>
__global__ void __launch_bounds__(full_block)
    max_bags(Bags bags, SegmentTeams teams, Matrix<const T> weight, Matrix<T> y,
             std::int64_t* winners, int* status) {
  share_bags(bags, teams, status, [&](const Share& share) {
    Greatest<T> best{.values = tabulate<T>([](int) { return -INFINITY; }), .lead = nowhere};
    share.for_each([&](std::int64_t position) {
      const std::int64_t row = bags.checked_row(position, status);
      if (row == Bags::none) return;
      const Values<T> values = weight[row].load(share.columns);
      best.lead = min(best.lead, static_cast<std::uint64_t>(position));
#pragma unroll
      for (int k = 0; k < pack_size<T>; ++k) {
        if (values[k] > best.values[k]) {
          best.values[k] = values[k];
          best.positions[k] = position;
        }
      }
    });
    best = share.reduce(best, FirstGreatest{});

    const Span result = share.result();
    Pack<T> pack{};
    if (best.lead != nowhere) pack = weight[bags.indices[best.lead]].load_pack(result, T{});
#pragma unroll
    for (int k = 0; k < pack_size<T>; ++k) {
      if (!result.holds(k)) break;
      const bool beaten = best.values[k] > static_cast<Compute<T>>(pack.at[k]);
      if (beaten) pack.at[k] = static_cast<T>(best.values[k]);
      winners[share.segment * result.width + result.index(k)] =
          beaten ? best.positions[k] : best.lead;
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
