// A plain RMS norm with a warp for each row, which the faulty kernels give a sum of squares.
#pragma once

#include "kernels/common/rows.cuh"
#include "kernels/known_bugs/rms_norm/bugs.hpp"

namespace wf::kernels::known_bugs {

template <class T>
struct WarpRows {
  WarpRows(double eps, const View& x, const View& weight, const View& y)
      : rows(plan_rows({x, y}, x.rank - 1)), weight{weight.as<T>(), weight.strides[0]}, eps(eps) {}

  __device__ Row<const T> x(std::int64_t row) const {
    return {static_cast<const T*>(rows.data[0]) + rows.axes.offsets(row)[0], rows.steps[0]};
  }

  /// Writes a row of y, given each lane's share of its squares.
  __device__ void finish(std::int64_t row, Compute<T> squares) const {
    using C = Compute<T>;
    const C scale = 1 / sqrt(warp_reduce(squares, Sum{}) / rows.width + eps);
    const Row<const T> in = x(row);
    T* const out = static_cast<T*>(rows.data[1]) + rows.axes.offsets(row)[1];
    for (std::int64_t i = threadIdx.x; i < rows.width; i += warp_size) {
      out[i * rows.steps[1]] = C(in.data[i * in.step]) * scale * C(weight.data[i * weight.step]);
    }
  }

  Rows<2> rows;
  Row<const T> weight;
  Compute<T> eps;
};

}  // namespace wf::kernels::known_bugs
