#include "fuzz/generators/rows.hpp"
#include "warpfuzz/operators.hpp"

wf::Case wf::generators::l2_normalize(Draw& draw) {
  const DType dtype = draw.dtype();
  const auto [shape, dim] = shape_and_dim(draw);
  // The larger values of eps put ordinary rows on both sides of the clamp, and exactly on it.
  const double eps = draw.one_of({1e-12, 1e-12, 1e-12, 1e-6, 0.3, 1.0, 5.0, 0.0});
  return Case{}
      .attr("dim", dim)
      .attr("eps", eps)
      .input("x", draw.tensor(dtype, shape), differentiable);
}
