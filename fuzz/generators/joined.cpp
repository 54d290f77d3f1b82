#include "fuzz/generators/joined.hpp"

#include <algorithm>
#include <string>

namespace wf::generators {

DType joined_dtype(Draw& draw) {
  return draw.dtype({float32, float16, bfloat16, float64, float32, float16, bfloat16, float64,
                     int32, int64, uint8, boolean, int8, int16, uint16, uint32, uint64});
}

std::int64_t joined_count(Draw& draw, const Shape& shape) {
  const std::int64_t few = draw.integer(1, 4);
  const std::int64_t many = draw.integer(5, 132);
  // Beside an empty input, the others may have elements.
  Shape filled = shape;
  std::ranges::replace(filled, 0, 1);
  const bool small = element_count(filled) <= 64;
  return draw.chance(2) && small ? many : few;
}

void spoil_join(Draw& draw, int rank, std::int64_t& dim, std::vector<Shape>& shapes) {
  Shape& shape = shapes[draw.integer(0, std::ssize(shapes) - 1)];
  const std::int64_t axis = draw.integer(0, std::max<std::int64_t>(std::ssize(shape) - 1, 0));
  switch (draw.integer(0, shape.empty() ? 2 : 5)) {
    case 0: dim = rank; break;
    case 1: dim = -rank - 1; break;
    case 2: shape.push_back(1); break;
    case 3: shape.pop_back(); break;
    case 4: shape[axis] += shape[axis] > 0 ? -1 : 1; break;
    default: std::ranges::reverse(shape);
  }
}

Case joined_case(Draw& draw, DType dtype, std::int64_t dim, const std::vector<Shape>& shapes) {
  Case test;
  test.attr("dim", dim);
  for (const Shape& shape : shapes) {
    test.input("x" + std::to_string(test.inputs.size()), draw.tensor(dtype, shape),
               is_floating(dtype) ? differentiable : Gradient::optional);
  }
  return test;
}

}  // namespace wf::generators
