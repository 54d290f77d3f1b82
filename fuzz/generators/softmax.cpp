#include "fuzz/generators/rows.hpp"
#include "warpfuzz/operators.hpp"

wf::Case wf::generators::softmax(Draw& draw) {
  const DType dtype = draw.dtype();
  const auto [shape, dim] = shape_and_dim(draw);
  const bool log = draw.chance();
  return Case{}
      .attr("dim", dim)
      .attr("log", log)
      .input("x", draw.tensor(dtype, shape), differentiable);
}
