// Layer norm, which centres each row and adds a bias, and RMS norm, which does neither.
#pragma once

#include "kernels/common/team.cuh"

namespace wf::kernels {

/// Packs that followed an unaligned row would straddle those of the parameters.
template <class T, int N>
using FixedTeam = Team<T, N, /*fixed_columns=*/true>;

/// The weight, and the bias if there is one; or their gradients.
template <class T, bool centered>
struct Parameters {
  static constexpr int count = centered ? 2 : 1;

  explicit Parameters(const View (&views)[count]) {
    for (int i = 0; i < count; ++i) rows[i] = {views[i].template as<T>(), views[i].strides[0]};
  }

  Row<T> rows[count];
};

/// What forward keeps of a row.
template <class C>
struct alignas(2 * sizeof(C)) Moments {
  C mean = 0;
  C scale = 0;  ///< 1 / sqrt(variance + eps).
};

/// x - mean, and 0 outside the row.
template <bool centered, class T>
__device__ Values<T> deviations(const Values<T>& x, Piece span, Compute<T> mean) {
  if constexpr (!centered) return x;
  return tabulate<T>([&](int k) { return span.holds(k) ? x[k] - mean : 0; });
}

/// The operands are x and y. The variance takes a pass of its own over the kept row, since the
/// difference of two moments would cancel.
template <class T, bool centered, class C = Compute<T>>
__global__ void __launch_bounds__(max_block_threads, 1)
    standardize_rows(const __grid_constant__ Rows<2> rows, Parameters<const T, centered> parameters,
                     C eps, Moments<C>* saved) {
  const FixedTeam<T, 2> team(rows);
  const KeptRow<T> x_row(team.input(0), rows, 0);
  Moments<C> row;
  if constexpr (centered) {
    C sum = 0;
    for (const Piece piece : team.pieces()) {
      const auto x = x_row.load(piece);
      sum += fold<T>(Sum{}, [&](int k) { return x[k]; });
    }
    row.mean = team.reduce(sum, Sum{}) / rows.width;
  }

  C squares = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = centered ? x_row.again(piece) : x_row.load(piece);
    const auto d = deviations<centered>(x, piece, row.mean);
    squares += fold<T>(Sum{}, [&](int k) { return d[k] * d[k]; });
  }
  row.scale = 1 / sqrt(team.reduce(squares, Sum{}) / rows.width + eps);
  if (team.leads()) saved[team.index()] = row;

  for (const Piece piece : team.pieces()) {
    const auto x = x_row.again(piece);
    const auto weight = parameters.rows[0].load(piece);
    auto y = tabulate<T>([&](int k) { return (x[k] - row.mean) * row.scale * weight[k]; });
    if constexpr (centered) {
      const auto bias = parameters.rows[1].load(piece);
      y = tabulate<T>([&](int k) { return y[k] + bias[k]; });
    }
    team.output(1).store(piece, y);
  }
}

/// One thread's running sums for the parameters' gradients, over the columns that it has in every
/// row. They end in `partials`, which is [turns, parameters, pack size, threads in the grid], and
/// for the kept turns, of which there is at least one, they stay in shared memory until then.
template <class T, int parameters, class C = Compute<T>>
class ColumnSums {
 public:
  static constexpr int per_turn = parameters * pack_size<T>;

  __device__ ColumnSums(const Teams& teams, int region, C* partials)
      : kept_(reinterpret_cast<C*>(kept_slots(teams, region) - threadIdx.x) + threadIdx.x),
        partials_(partials + thread_in_grid()),
        kept_turns_(teams.kept_turns),
        turns_(teams.turns) {
    __builtin_assume(turns_ > 0);
#pragma unroll 1
    for (int turn = 0; turn < turns_; ++turn) {
      for (int i = 0; i < per_turn; ++i) at(turn, i) = 0;
    }
  }

  __device__ void add(int turn, int parameter, const Values<T>& terms) const {
    for (int k = 0; k < pack_size<T>; ++k) at(turn, parameter * pack_size<T> + k) += terms[k];
  }

  __device__ void flush() const {
    int slot = 0;
#pragma unroll 1
    do {
      partials_[slot * grid_threads()] = kept_[slot * blockDim.x];
    } while (++slot != kept_turns_ * per_turn);
  }

 private:
  __device__ static std::int64_t grid_threads() { return std::int64_t{gridDim.x} * blockDim.x; }

  __device__ C& at(int turn, int i) const {
    const bool is_kept = turn < kept_turns_;
    const std::int64_t pitch = is_kept ? blockDim.x : grid_threads();
    return (is_kept ? kept_ : partials_)[(std::int64_t{turn} * per_turn + i) * pitch];
  }

  C* kept_;
  C* partials_;
  int kept_turns_;
  int turns_;
};

/// The operands are x, dy and dx. With n the normalized row and g = dy weight scale,
/// dx = g - mean(g) - n mean(g n), where RMS norm has no mean(g). Each team takes several rows, so
/// that the parameters' gradients need no second reading of x and dy.
template <class T, bool centered, class C = Compute<T>>
__global__ void __launch_bounds__(max_block_threads, 1)
    standardize_rows_backward(const __grid_constant__ Rows<3> rows, Row<const T> weight_row,
                              const Moments<C>* saved, C* partials, std::int64_t teams) {
  const ColumnSums<T, Parameters<T, centered>::count> sums(rows, 2, partials);
  __builtin_assume(rows.axes.count > 0);
  for (std::int64_t done = 0; done < rows.axes.count; done += teams) {
    const FixedTeam<T, 3> team(rows, done);
    const KeptRow<T> x_row(team.input(0), rows, 0);
    const KeptRow<T> dy_row(team.input(1), rows, 1);
    const auto row = team.has_row() ? saved[team.index()] : Moments<C>{};

    C total = 0;
    C along_row = 0;
    for (const Piece piece : team.pieces()) {
      const auto d = deviations<centered>(x_row.load(piece), piece, row.mean);
      const auto dy = dy_row.load(piece);
      const auto weight = weight_row.load(piece);
      total += fold<T>(Sum{}, [&](int k) { return dy[k] * weight[k] * row.scale; });
      along_row += fold<T>(Sum{}, [&](int k) { return dy[k] * weight[k] * (d[k] * row.scale); });
      sums.add(piece.turn, 0, tabulate<T>([&](int k) { return dy[k] * (d[k] * row.scale); }));
      if constexpr (centered) sums.add(piece.turn, 1, dy);
    }
    const C shift = centered ? team.reduce(total, Sum{}) / rows.width : 0;
    const C slope = team.reduce(along_row, Sum{}) / rows.width * row.scale * row.scale;

    for (const Piece piece : team.pieces()) {
      const auto x = x_row.again(piece);
      const auto dy = dy_row.again(piece);
      const auto weight = weight_row.load(piece);
      const auto dx = tabulate<T>([&](int k) {
        const C d = centered ? x[k] - row.mean : x[k];
        return dy[k] * weight[k] * row.scale - shift - d * slope;
      });
      team.output(2).store(piece, dx);
    }
  }
  sums.flush();
}

/// Adds up the `partials` that `writers` left. Each row is one column's sums from all those teams.
template <class T, bool centered, class C = Compute<T>>
__global__ void __launch_bounds__(max_block_threads, 1)
    finish_parameter_gradients(const __grid_constant__ Rows<1> partials, Teams writers,
                               Parameters<T, centered> gradients) {
  const FixedTeam<C, 1> team(partials);
  C sum = 0;
  for (const Piece piece : team.pieces()) {
    const auto terms = team.input(0).load(piece);
    sum += fold<C>(Sum{}, [&](int k) { return terms[k]; });
  }
  sum = team.reduce(sum, Sum{});

  const int member = team.index() & (writers.members() - 1);
  const std::uint64_t slot = team.index() >> writers.member_bits;
  const int k = slot % pack_size<T>;
  const bool is_bias = slot / pack_size<T> % gradients.count != 0;
  const std::int64_t turn = slot / pack_size<T> / gradients.count;
  const std::int64_t column =
      turn * writers.members() * pack_size<T> + member * writers.lead + k * writers.spread;
  const Row<T> gradient = is_bias ? gradients.rows[gradients.count - 1] : gradients.rows[0];
  if (team.leads() && column < writers.width) gradient.data[column * gradient.step] = sum;
}

/// The launchers of both operators.
template <bool centered>
class Standardize {
 public:
  static constexpr int parameters = Parameters<float, centered>::count;

  static std::size_t state_bytes(const View& x) {
    if (x.rank == 0 || x.size() == 0) return 0;
    return x.size() / x.shape[x.rank - 1] * 2 * compute_size(x.dtype);
  }

  static std::size_t workspace_bytes(const View& x) {
    if (x.rank == 0 || !is_floating(x.dtype)) return 0;
    return partials_of(plan_backward(x, x, x, false), x.dtype, nullptr).size() *
           compute_size(x.dtype);
  }

  static cudaError_t forward(double eps, const View& x, const View (&affine)[parameters],
                             const View& y, void* state, cudaStream_t stream) {
    if (!fit(x, affine) || !alike(x, y)) return cudaErrorInvalidValue;
    return dispatch_floating(x.dtype, [&]<class T>(T) {
      if (x.size() == 0) return cudaSuccess;
      const auto rows = plan_rows(
          {x, y}, x.rank - 1, forward_needs(std::all_of(affine, affine + parameters, is_packed)));
      return launch_rows(standardize_rows<T, centered>, stream, rows,
                         Parameters<const T, centered>(affine), eps,
                         static_cast<Moments<Compute<T>>*>(state));
    });
  }

  static cudaError_t backward(const View& x, const View& weight, const void* state, const View& dy,
                              const View& dx, const View (&gradients)[parameters], void* workspace,
                              cudaStream_t stream) {
    if (!fit(x, {weight}) || !fit(x, gradients) || !alike(x, dy) || !alike(x, dx)) {
      return cudaErrorInvalidValue;
    }
    return dispatch_floating(x.dtype, [&]<class T>(T) {
      if (weight.size() == 0) return cudaSuccess;
      const Rows<3> rows = plan_backward(x, dy, dx, is_packed(weight));
      const View partials = partials_of(rows, x.dtype, workspace);
      const cudaError_t error = launch_rows(standardize_rows_backward<T, centered>, stream, rows,
                                            {weight.as<const T>(), weight.strides[0]},
                                            static_cast<const Moments<Compute<T>>*>(state),
                                            partials.as<Compute<T>>(), partials.shape[1]);
      if (error != cudaSuccess) return error;
      return launch_rows(finish_parameter_gradients<T, centered>, stream,
                         plan_rows({partials}, 1, {.fixed_columns = true}), rows,
                         Parameters<T, centered>(gradients));
    });
  }

 private:
  /// More rows a team make for fewer partial sums, and for fewer blocks. With 16, the sums add at
  /// most a sixth to the bytes moved.
  static constexpr int rows_per_team = 16;

  template <int count>
  static bool fit(const View& x, const View (&vectors)[count]) {
    return x.rank > 0 && std::all_of(vectors, vectors + count, [&](const View& vector) {
             return vector.dtype == x.dtype && vector.rank == 1 &&
                    vector.shape[0] == x.shape[x.rank - 1];
           });
  }

  static bool is_packed(const View& vector) {
    return vector.strides[0] == 1 && detail::phase(vector.data) == 0;
  }

  static RowNeeds forward_needs(bool may_pack) {
    return {pack_bytes, /*fixed_columns=*/true, may_pack};
  }

  static int sums_per_turn(DType dtype) { return parameters * pack_bytes / size_of(dtype); }

  /// There are few teams, so each is wide. The grid and turns depend on the shape and dtype alone.
  static Rows<3> plan_backward(const View& x, const View& dy, const View& dx, bool may_pack) {
    Rows<3> rows = plan_rows({x, dy, dx}, x.rank - 1,
                             {.fixed_columns = true,
                              .may_pack = may_pack,
                              .may_interleave = false,
                              .packs_per_member = 1});
    set_grid(rows, ceil_div(rows.axes.count, rows_per_team),
             2 * pack_bytes + sums_per_turn(x.dtype) * compute_size(x.dtype));
    return rows;
  }

  /// `ColumnSums`' partials, as [sums of a thread, teams, members].
  static View partials_of(const Rows<3>& rows, DType dtype, void* workspace) {
    const std::int64_t threads = std::int64_t{rows.grid.blocks.x} * rows.grid.threads;
    // With no rows there are no teams, and the strides must still keep the axes in order.
    return {workspace,
            dtype == DType::float64 ? dtype : DType::float32,
            3,
            {rows.turns * sums_per_turn(dtype), threads / rows.members(), rows.members()},
            {std::max<std::int64_t>(threads, 1), rows.members(), 1}};
  }
};

}  // namespace wf::kernels
