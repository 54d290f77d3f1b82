// The cases that the faulty norms take on themselves.
#pragma once

#include "kernels/common/team.cuh"
#include "kernels/known_bugs/p_norm/bugs.hpp"

namespace wf::kernels::known_bugs {

/// Whether `x` has this dtype, and elements, and the axis that `options` names.
inline bool is_plain(const PNorm& options, const View& x, DType dtype) {
  return x.dtype == dtype && x.size() > 0 && options.dim && axis_of(*options.dim, x.rank);
}

/// The rows of x, of y or its gradient repeated along them, and of `more`.
template <class... More>
auto plain_rows(const PNorm& options, const View& x, const View& y, const More&... more) {
  const int axis = *axis_of(*options.dim, x.rank);
  const View norms = options.keepdim ? y.without_axis(axis) : y;
  return plan_rows({x, norms.with_axis(axis, x.shape[axis]), more...}, axis);
}

}  // namespace wf::kernels::known_bugs
