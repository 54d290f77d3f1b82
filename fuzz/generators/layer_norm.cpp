#include "fuzz/generators/rows.hpp"
#include "warpfuzz/operators.hpp"

wf::Case wf::generators::layer_norm(Draw& draw) {
  Case test = weighted_rows(draw);
  const Tensor& weight = *find(test.inputs, "weight");
  test.input("bias", parameter(draw, weight.dtype(), weight.size()), differentiable);
  return test;
}
