// Draws that the operators along one axis share.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "warpfuzz/draw.hpp"

namespace wf::generators {

struct ShapeAndDim {
  Shape shape;
  std::int64_t dim = -1;
};

/// A shape that has the axis `dim`, except in an invalid case. A scalar has one, as in PyTorch.
inline ShapeAndDim shape_and_dim(Draw& draw) {
  const bool may_be_scalar = draw.chance(4);
  const std::int64_t fixed = draw.fixed_or("dim", std::int64_t{-1});
  const int least_rank = static_cast<int>(fixed < 0 ? -fixed : fixed + 1);
  const Shape shape =
      draw.shape(may_be_scalar && least_rank == 1 ? 0 : least_rank, std::max(least_rank, 4));

  const std::int64_t rank = std::max<std::int64_t>(std::ssize(shape), 1);
  const std::int64_t any = rank - 1 - draw.integer(0, rank - 1);
  const std::int64_t longest = std::ranges::max_element(shape) - shape.begin();
  const std::int64_t axis = draw.chance(35) ? longest : any;
  const bool from_front = draw.chance();
  if (draw.invalid()) return {shape, from_front ? rank : -rank - 1};
  return {shape, from_front ? axis : axis - rank};
}

/// Mostly of ordinary size, since one inf or NaN here leaves no row's gradient to judge.
inline Tensor parameter(Draw& draw, DType dtype, std::int64_t width) {
  const Values values = draw.chance(15) ? Values{} : Values{.min = -1e4, .max = 1e4};
  return draw.tensor(dtype, {width}, values);
}

/// An `x` of any rank, with a `weight` for its last axis and an `eps`.
inline Case weighted_rows(Draw& draw) {
  const DType dtype = draw.dtype();
  const Shape shape = draw.shape(1, 4);
  Case test;
  constexpr std::array eps{1e-5, 1e-6, 1e-12, 0.25, 0.0};
  test.attr("eps", eps.at(draw.weighted({16, 4, 2, 4, 1})));
  test.input("x", draw.tensor(dtype, shape), differentiable);
  test.input("weight", parameter(draw, dtype, shape.back()), differentiable);
  return test;
}

}  // namespace wf::generators
