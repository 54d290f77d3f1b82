#include <algorithm>

#include "fuzz/generators/joined.hpp"
#include "fuzz/generators/ragged.hpp"
#include "warpfuzz/operators.hpp"

namespace wf::generators {
namespace {

/// A shape that fits `first` along `axis`, or the [0] that cat skips.
Shape next_shape(Draw& draw, const Shape& first, std::int64_t axis, std::int64_t count) {
  const Domain& domain = draw.domain();
  Shape shape = first;
  shape[axis] = 1;
  const Extent bounds{
      .max = count > 4 ? limit_within(domain.extents, limit_within(domain.width, 8)) : Extent{}.max,
      .cost = std::max<std::int64_t>(element_count(shape), 1) * count};
  shape[axis] = axis + 1 == std::ssize(shape) ? draw.width(bounds) : draw.extent(bounds);

  const std::size_t kind = draw.weighted({3, 6, 1});
  const bool may_skip = domain.rank <= 1 && domain.extents.min == 0 && domain.width.min == 0;
  if (kind == 0) return first;
  return kind == 2 && may_skip ? Shape{0} : shape;
}

}  // namespace

Case cat(Draw& draw) {
  const bool invalid = draw.invalid();
  const DType dtype = joined_dtype(draw);
  const Shape first = draw.shape(1, 4);
  const int rank = static_cast<int>(first.size());
  std::int64_t dim = draw.fixed_or("dim", draw.integer(-rank, rank - 1));
  const std::int64_t count = joined_count(draw, first);

  std::vector<Shape> shapes{first};
  while (std::ssize(shapes) < count) {
    shapes.push_back(next_shape(draw, first, (dim % rank + rank) % rank, count));
  }
  if (draw.chance()) std::ranges::reverse(shapes);
  if (invalid) spoil_join(draw, rank, dim, shapes);
  return joined_case(draw, dtype, dim, shapes);
}

}  // namespace wf::generators
