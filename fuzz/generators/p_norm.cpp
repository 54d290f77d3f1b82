#include <limits>

#include "fuzz/generators/rows.hpp"
#include "warpfuzz/operators.hpp"

wf::Case wf::generators::p_norm(Draw& draw) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  const DType dtype = draw.dtype();
  const auto [shape, dim] = shape_and_dim(draw);
  const bool whole = draw.chance(15);
  const bool reject_empty = draw.chance(15) && draw.domain().invalid;
  double p = draw.one_of({2.0, 2.0, 1.0, inf, -inf, 0.0, 3.0, 0.5, 1.5, -1.0, -0.5, 0.3});

  // Without an element, these have no value, and the case would be refused.
  const bool needs_element = p < 0 || p == inf;
  if (needs_element && element_count(shape) == 0 && !draw.domain().invalid) p = 2;

  Case test;
  test.attr("p", p);
  if (!whole) test.attr("dim", dim);
  test.attr("keepdim", draw.chance());
  if (reject_empty) test.attr("on_empty", std::string("reject"));
  test.input("x", draw.tensor(dtype, shape), differentiable);
  return test;
}
