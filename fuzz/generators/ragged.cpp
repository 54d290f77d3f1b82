#include "fuzz/generators/ragged.hpp"

#include <algorithm>

namespace wf::generators {
namespace {

/// The layout is drawn anew, as the old one may put several elements in one place.
Tensor with_element(Draw& draw, Tensor list, std::int64_t index, std::int64_t value) {
  list.set_layout(draw.layout(list.dtype(), list.shape()));
  list.set_integer(index, value);
  return list;
}

}  // namespace

std::int64_t limit_within(const Extent& bounds, std::int64_t wanted) {
  return std::max(wanted, bounds.min + bounds.multiple_of);
}

Tensor leading(Draw& draw, const Tensor& list, std::int64_t count) {
  Tensor part(list.dtype(), {count});
  std::ranges::copy(list.bytes().first(part.bytes().size()), part.bytes().begin());
  part.set_layout(draw.layout(part.dtype(), part.shape()));
  return part;
}

Tensor with_bad_index(Draw& draw, const Tensor& list, std::int64_t bound) {
  if (list.size() == 0) return list;
  const std::int64_t index = draw.integer(0, list.size() - 1);
  const auto [least, most] = integer_limits(list.dtype());
  const std::int64_t high_bit = list.dtype() == int64 ? std::int64_t{1} << 32 : most - bound;
  const auto value =
      draw.one_of<std::int64_t>({bound, -1, most, least, list.integer(index) + high_bit});
  return with_element(draw, list, index, value);
}

Tensor with_bad_offset(Draw& draw, const Tensor& offsets, std::int64_t total) {
  const std::size_t fault = draw.weighted({4, 3, 1});
  if (fault == 2 || offsets.size() == 0) return leading(draw, offsets, 0);
  if (fault == 1) return with_bad_index(draw, offsets, total + 1);

  const std::int64_t last = offsets.size() - 1;
  const auto index = draw.one_of<std::int64_t>({0, last, draw.integer(0, last)});
  const std::int64_t before = offsets.integer(std::max<std::int64_t>(index - 1, 0));
  const std::int64_t after = offsets.integer(std::min(index + 1, last));
  const std::int64_t own = offsets.integer(index);
  return with_element(draw, offsets, index, draw.one_of({own + 1, own - 1, before - 1, after + 1}));
}

}  // namespace wf::generators
