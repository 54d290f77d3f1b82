// Walking several strided tensors of one shape together.
#pragma once

#include <cstdint>

#include "kernels/common/view.hpp"

namespace wf::kernels {

/// Neither may be negative. Unsigned, a division by a power of two is one shift.
__host__ __device__ constexpr std::int64_t ceil_div(std::uint64_t count, std::uint64_t unit) {
  return (count + unit - 1) / unit;
}

/// Where one element lies in each of N tensors, in elements.
template <int N>
struct Offsets {
  __device__ std::int64_t operator[](int tensor) const { return of[tensor]; }

  std::int64_t of[N];
};

/// The axes that N tensors share, innermost first. There is always at least one. Pass it to a
/// kernel as `const __grid_constant__`, so that indexing it makes no local copy.
template <int N>
struct Axes {
  /// `index` is in row-major order and below `count`. It costs a division for each axis but one.
  __device__ Offsets<N> offsets(std::int64_t index) const {
    Offsets<N> at{};
    int axis = 0;
#pragma unroll 1
    for (; axis != rank - 1; ++axis) {
      const std::int64_t outer = static_cast<std::uint64_t>(index) / extents[axis];
      for (int i = 0; i < N; ++i) at.of[i] += (index - outer * extents[axis]) * strides[axis][i];
      index = outer;
    }
    for (int i = 0; i < N; ++i) at.of[i] += index * strides[axis][i];
    return at;
  }

  std::int64_t count = 1;  ///< The product of the extents.
  int rank = 1;
  std::int64_t extents[max_rank] = {1};
  std::int64_t strides[max_rank][N] = {};
};

/// Drops axes of extent 1, and merges neighbours that every tensor steps through evenly, so that
/// contiguous tensors have one axis. All have the shape of the first.
template <int N>
Axes<N> collapse(const View (&views)[N]) {
  Axes<N> axes;
  int last = 0;
  for (int axis = views[0].rank - 1; axis >= 0; --axis) {
    const std::int64_t extent = views[0].shape[axis];
    if (extent == 1) continue;
    bool continues = axes.count != 1;
    for (int i = 0; i < N; ++i) {
      continues &= views[i].strides[axis] == axes.strides[last][i] * axes.extents[last];
    }
    if (continues) {
      axes.extents[last] *= extent;
    } else {
      if (axes.count != 1) ++last;
      axes.extents[last] = extent;
      for (int i = 0; i < N; ++i) axes.strides[last][i] = views[i].strides[axis];
    }
    axes.count *= extent;
  }
  axes.rank = last + 1;
  return axes;
}

/// Collapses the axes, all but `skipped`, in the order in which the first tensor lies in memory.
template <int N>
Axes<N> collapse_by_stride(const View (&views)[N], int skipped = -1) {
  const View& first = views[0];
  View sorted[N];
  for (int axis = 0; axis < first.rank; ++axis) {
    int place = 0;
    for (int other = 0; other < first.rank; ++other) {
      const std::int64_t excess = first.strides[other] - first.strides[axis];
      place += excess > 0 || (excess == 0 && other < axis);
    }
    for (int i = 0; i < N; ++i) {
      sorted[i].rank = first.rank;
      sorted[i].shape[place] = axis == skipped ? 1 : first.shape[axis];
      sorted[i].strides[place] = views[i].strides[axis];
    }
  }
  return collapse(sorted);
}

}  // namespace wf::kernels
