#include "fuzz/generators/joined.hpp"
#include "warpfuzz/operators.hpp"

namespace wf::generators {

Case stack(Draw& draw) {
  const bool invalid = draw.invalid();
  const DType dtype = joined_dtype(draw);
  const Shape shape = draw.shape(0, 3);
  const int rank = static_cast<int>(shape.size()) + 1;
  std::int64_t dim = draw.integer(-rank, rank - 1);

  std::vector<Shape> shapes(joined_count(draw, shape), shape);
  if (invalid) spoil_join(draw, rank, dim, shapes);
  return joined_case(draw, dtype, dim, shapes);
}

}  // namespace wf::generators
