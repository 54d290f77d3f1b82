#include <algorithm>
#include <string>

#include "fuzz/generators/ragged.hpp"
#include "warpfuzz/operators.hpp"

namespace wf::generators {

Case segment_reduce(Draw& draw) {
  const bool invalid = draw.invalid();
  const DType dtype = draw.dtype();
  const DType offset_type = draw.dtype({int64, int32});
  const std::string mode = draw.one_of({"sum", "mean", "max", "min"});

  const std::int64_t width = draw.width();
  const std::int64_t cost = std::max<std::int64_t>(width, 1);
  const std::int64_t rows = draw.extent({.cost = cost});
  // Rows with no segment to hold them are one more way to be invalid.
  const std::int64_t segments = draw.extent({.min = rows > 0 && !invalid ? 1 : 0, .cost = cost});

  Tensor x = draw.tensor(dtype, {rows, width});
  Tensor offsets = draw.offsets(offset_type, segments, rows);
  if (invalid) offsets = with_bad_offset(draw, offsets, rows);
  return Case{}
      .attr("mode", mode)
      .input("x", std::move(x), differentiable)
      .input("offsets", std::move(offsets));
}

}  // namespace wf::generators
