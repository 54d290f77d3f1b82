#include "kernels/p_norm.hpp"

#include <cmath>

#include "kernels/common/team.cuh"

namespace wf::kernels {
namespace {

enum class Order : std::uint8_t { zero, one, two, infinite, other };

/// p, and what is derived from it in double precision.
template <class C>
struct Exponent {
  explicit Exponent(double p)
      : order(p == 0          ? Order::zero
              : p == 1        ? Order::one
              : p == 2        ? Order::two
              : std::isinf(p) ? Order::infinite
                              : Order::other),
        p(p),
        p_less_one(p - 1),
        root(1 / p),
        root_less_one(1 / p - 1),
        sign(p < 0 ? -1 : 1),
        neutral(p < 0 ? INFINITY : 0) {}

  Order order;
  C p, p_less_one, root, root_less_one;
  C sign;     ///< Turns the search for a least magnitude into one for a greatest value.
  C neutral;  ///< An element that changes no norm.
};

/// What is known of a row or a part of it: the sum of its powers or, for an infinite p, the
/// greatest `sign * |x|` and how many elements have it.
template <class C>
struct alignas(2 * sizeof(C)) Total {
  __device__ static Total none(Order order) {
    return {order == Order::infinite ? -INFINITY : 0, 0};
  }

  __device__ C ties_at(C best) const { return value == best ? ties : 0; }

  __device__ static Total greater(Total a, Total b) {
    const C best = Max{}(a.value, b.value);
    return {best, a.ties_at(best) + b.ties_at(best)};
  }

  __device__ void add(Total other, Order order) {
    if (order == Order::infinite) {
      *this = greater(*this, other);
    } else {
      value += other.value;
    }
  }

  C value;
  C ties;
};

/// |base| to the `exponent`. Out of line, as pow is long and would be unrolled over each pack.
template <class C>
__device__ __noinline__ C power(C base, C exponent) {
  return pow(fabs(base), exponent);
}

template <class T, class C>
__device__ Total<C> total_of(const Values<T>& x, Piece span, const Exponent<C>& e) {
  const auto sum = [](auto term) { return Total<C>{fold<T>(Sum{}, term), 0}; };
  switch (e.order) {
    case Order::zero: return sum([&](int k) { return x[k] != 0; });
    case Order::one: return sum([&](int k) { return fabs(x[k]); });
    case Order::two: return sum([&](int k) { return x[k] * x[k]; });
    case Order::infinite: {
      const C best = fold<T>(Max{}, [&](int k) { return e.sign * fabs(x[k]); });
      const auto is_tie = [&](int k) { return span.holds(k) && fabs(x[k]) == fabs(best); };
      return {best, fold<T>(Sum{}, is_tie)};
    }
    default: return sum([&](int k) { return power<C>(x[k], e.p); });
  }
}

template <class T, class C>
__device__ Total<C> reduce(const Team<T, 2>& team, Total<C> own, Order order) {
  if (order != Order::infinite) return {team.reduce(own.value, Sum{}), 0};
  return team.reduce(own, [](Total<C> a, Total<C> b) { return Total<C>::greater(a, b); });
}

template <class C>
__device__ C norm_of(Total<C> total, const Exponent<C>& e) {
  if (e.order == Order::two) return sqrt(total.value);
  return e.order == Order::other ? power(total.value, e.root) : fabs(total.value);
}

/// The operands are x and y. The grid's y axis splits each row into parts, and `totals` is
/// [parts, rows]. Where nothing is left to join, this writes y too.
template <class T, class C = Compute<T>>
__global__ void __launch_bounds__(max_block_threads)
    total_parts(const __grid_constant__ Rows<2> rows, Exponent<C> e, Total<C>* totals,
                bool is_final) {
  const Team<T, 2> team(rows);
  auto total = Total<C>::none(e.order);
  for (const Piece piece : team.pieces(blockIdx.y, gridDim.y)) {
    total.add(total_of(team.input(0).load(piece, e.neutral), piece, e), e.order);
  }
  total = reduce(team, total, e.order);
  if (!team.leads()) return;
  totals[blockIdx.y * rows.axes.count + team.index()] = total;
  if (is_final) *team.output(1).data = norm_of(total, e);
}

/// Joins the parts in a fixed order, which atomics would not, and leaves the result in the first.
template <class T, class C = Compute<T>>
__global__ void __launch_bounds__(max_block_threads)
    join_parts(const __grid_constant__ Rows<2> rows, Exponent<C> e, Total<C>* totals,
               std::int64_t parts) {
  const Team<T, 2> team(rows);
  auto total = Total<C>::none(e.order);
#pragma unroll 1
  for (std::int64_t part = team.member(); team.has_row() && part < parts; part += rows.members()) {
    total.add(totals[part * rows.axes.count + team.index()], e.order);
  }
  total = reduce(team, total, e.order);
  if (!team.leads()) return;
  totals[team.index()] = total;
  *team.output(1).data = norm_of(total, e);
}

/// The factor of dx that a row's elements share.
template <class C>
__device__ C row_factor(C dy, Total<C> total, const Exponent<C>& e) {
  switch (e.order) {
    case Order::one: return dy;
    case Order::two: return dy / sqrt(total.value);
    case Order::infinite: return dy / total.ties;
    default: return dy * power(total.value, e.root_less_one);
  }
}

template <class T, class C>
__device__ Values<T> gradient_of(const Values<T>& x, C factor, C norm, const Exponent<C>& e) {
  if (e.order == Order::two) return tabulate<T>([&](int k) { return x[k] * factor; });
  if (e.order == Order::other) {
    return tabulate<T>([&](int k) {
      return x[k] == 0 ? 0 : copysign(power<C>(x[k], e.p_less_one), x[k]) * factor;
    });
  }
  return tabulate<T>([&](int k) {
    const bool counts = e.order == Order::one ? x[k] != 0 : fabs(x[k]) == norm;
    return counts ? copysign(C{1}, x[k]) * factor : 0;
  });
}

/// The operands are x, dy and dx. The grid's y axis splits each row into parts.
template <class T, class C = Compute<T>>
__global__ void __launch_bounds__(max_block_threads)
    spread_gradient(const __grid_constant__ Rows<3> rows, Exponent<C> e, const Total<C>* totals,
                    bool one_norm) {
  const Team<T, 3> team(rows);
  if (!team.has_row()) return;
  const Total<C> total = totals[one_norm ? 0 : team.index()];
  const C norm = norm_of(total, e);
  // With a negative p, a zero element makes the sum infinite, and the norm 0.
  const bool is_flat = e.order == Order::zero || norm == 0;
  const C factor = is_flat ? 0 : row_factor<C>(*team.input(1).data, total, e);
  for (const Piece piece : team.pieces(blockIdx.y, gridDim.y)) {
    team.output(2).store(
        piece, is_flat ? Values<T>{} : gradient_of(team.input(0).load(piece), factor, norm, e));
  }
}

constexpr RowNeeds reducing{.per_row_operand = 1};

/// Whether all of x goes into one norm.
bool is_whole(const PNorm& options, const View& x) { return !options.dim || x.rank == 0; }

/// `y` is the output or its gradient.
bool is_valid(const PNorm& options, const View& x, const View& y) {
  const auto axis = row_axis(options.dim.value_or(0), x);
  if (!axis || !is_floating(x.dtype) || (options.reject_empty && x.size() == 0)) return false;
  const bool whole = is_whole(options, x);
  const bool has_identity = options.p >= 0 && options.p != INFINITY;
  if ((whole ? x.size() : x.shape[*axis]) == 0 && !has_identity) return false;

  View reduced = x;
  for (int i = x.rank - 1; i >= 0; --i) {
    if (!whole && i != *axis) continue;
    reduced.shape[i] = 1;
    if (!options.keepdim) reduced = reduced.without_axis(i);
  }
  return alike(y, reduced);
}

/// Rows that hold each element once, as long as the layouts allow: a single one for dense tensors.
template <int N>
Rows<N> plan_whole(View (&operands)[N]) {
  const Axes<N> axes =
      operands[0].size() == 0 ? Axes<N>{.extents = {0}} : collapse_by_stride(operands);
  for (int i = 0; i < N; ++i) {
    operands[i].rank = axes.rank;
    for (int axis = 0; axis < axes.rank; ++axis) {
      operands[i].shape[axis] = axes.extents[axis];
      operands[i].strides[axis] = axes.strides[axis][i];
    }
  }
  return plan_rows(operands, 0, reducing);
}

/// The second operand is y or its gradient, and the others have the shape of x. Rows are split
/// across blocks where they are long, and too few to fill a GPU.
template <int N>
Rows<N> plan_parts(const PNorm& options, View (&&operands)[N]) {
  const View& x = operands[0];
  View& y = operands[1];
  Rows<N> rows;
  if (is_whole(options, x)) {
    y = View{y.data, y.dtype};
    rows = plan_whole(operands);
  } else {
    const int axis = *row_axis(*options.dim, x);
    y = (options.keepdim ? y.without_axis(axis) : y).with_axis(axis, x.shape[axis]);
    rows = plan_rows(operands, axis, reducing);
  }

  constexpr std::int64_t enough_blocks = 512;
  constexpr std::int64_t least_turns = 4;
  const std::int64_t wanted = enough_blocks / std::max(rows.grid.blocks.x, 1U);
  rows.grid.blocks.y = std::max<std::int64_t>(std::min(wanted, rows.turns / least_turns), 1);
  return rows;
}

}  // namespace

std::size_t p_norm_state_bytes(const PNorm& options, const View& x, const View& y) {
  if (!is_valid(options, x, y)) return 0;
  const auto rows = plan_parts(options, {x, y});
  return rows.grid.blocks.y * rows.axes.count * 2 * compute_size(x.dtype);
}

cudaError_t p_norm_forward(const PNorm& options, const View& x, const View& y, void* state,
                           cudaStream_t stream) {
  if (!is_valid(options, x, y)) return cudaErrorInvalidValue;
  const auto rows = plan_parts(options, {x, y});
  const bool whole = is_whole(options, x);
  const std::int64_t parts = rows.grid.blocks.y * (whole ? rows.axes.count : 1);
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    const Exponent<Compute<T>> e(options.p);
    auto* const totals = static_cast<Total<Compute<T>>*>(state);
    const cudaError_t error = launch_rows(total_parts<T>, stream, rows, e, totals, parts == 1);
    if (error != cudaSuccess || parts == 1) return error;

    const View one_row = View{y.data, y.dtype}.with_axis(0, parts);
    auto norms = whole ? plan_rows({one_row, one_row}, 0) : rows;
    norms.grid.blocks.y = 1;
    return launch_rows(join_parts<T>, stream, norms, e, totals, parts);
  });
}

cudaError_t p_norm_backward(const PNorm& options, const View& x, const void* state, const View& dy,
                            const View& dx, cudaStream_t stream) {
  if (!is_valid(options, x, dy) || !alike(x, dx)) return cudaErrorInvalidValue;
  if (x.size() == 0) return cudaSuccess;
  return dispatch_floating(x.dtype, [&]<class T>(T) {
    return launch_rows(spread_gradient<T>, stream, plan_parts(options, {x, dy, dx}),
                       Exponent<Compute<T>>(options.p),
                       static_cast<const Total<Compute<T>>*>(state), is_whole(options, x));
  });
}

}  // namespace wf::kernels
