#include <algorithm>
#include <string>

#include "fuzz/generators/ragged.hpp"
#include "warpfuzz/operators.hpp"

namespace wf::generators {
namespace {

enum class Fault : std::uint8_t { none, index, offset, padding, attrs };

Fault draw_fault(Draw& draw) {
  const bool invalid = draw.invalid();
  const auto fault = static_cast<Fault>(1 + draw.weighted({4, 4, 1, 1}));
  return invalid ? fault : Fault::none;
}

/// Mostly a row that is in use, counted from either end.
void draw_padding(Draw& draw, const Tensor& indices, std::int64_t rows, Fault fault, Case& test) {
  const bool present = draw.present("padding_idx", 35);
  const std::int64_t position = draw.integer(0, std::max<std::int64_t>(indices.size() - 1, 0));
  const bool in_use = !draw.chance(20) && indices.size() > 0;
  const bool from_end = draw.chance();
  const std::int64_t row = in_use ? indices.integer(position) : 0;
  if (fault == Fault::padding) {
    test.attr("padding_idx", from_end ? -rows - 1 : rows);
  } else if (present && rows > 0) {
    test.attr("padding_idx", from_end ? row - rows : row);
  }
}

}  // namespace

Case embedding_bag(Draw& draw) {
  const Fault fault = draw_fault(draw);
  const DType dtype = draw.dtype();
  const DType index_type = draw.dtype({int64, int32});
  const DType offset_type = draw.dtype({index_type, index_type == int64 ? int32 : int64});
  const bool mixed_types = draw.chance(10);
  const std::string mode = draw.fixed_or("mode", draw.one_of({"sum", "mean", "max"}));
  const bool last_offset = draw.fixed_or("include_last_offset", draw.chance(40));
  const bool any_attrs = fault == Fault::attrs;
  const bool by_frequency = draw.chance(any_attrs ? 70 : 25) && (mode != "max" || any_attrs);
  const bool weighted = draw.present("per_sample_weights") && (mode == "sum" || any_attrs);

  const std::int64_t width = draw.width();
  const std::int64_t cost = std::max<std::int64_t>(width, 1);
  const std::int64_t uses = draw.extent({.cost = cost});
  const std::int64_t rows = draw.extent({.min = uses > 0 ? 1 : 0, .cost = cost});
  // Without a last offset, indices may be left over with no bag to hold them.
  const std::int64_t bags = draw.extent({.min = uses > 0 && last_offset ? 1 : 0, .cost = cost});

  Case test;
  test.attr("mode", mode)
      .attr("include_last_offset", last_offset)
      .attr("scale_grad_by_freq", by_frequency);
  test.input("weight", draw.tensor(dtype, {rows, width}), differentiable);
  Tensor indices = draw.indices(index_type, {uses}, rows);
  Tensor offsets = draw.offsets(mixed_types ? offset_type : index_type, bags, uses);
  offsets = leading(draw, offsets, last_offset ? bags + 1 : bags);
  Tensor sample_weights = draw.tensor(dtype, {weighted ? uses : 0});
  draw_padding(draw, indices, rows, fault, test);

  if (fault == Fault::index) indices = with_bad_index(draw, indices, rows);
  if (fault == Fault::offset) offsets = with_bad_offset(draw, offsets, uses);
  test.input("indices", std::move(indices)).input("offsets", std::move(offsets));
  if (weighted) test.input("per_sample_weights", std::move(sample_weights), differentiable);
  return test;
}

}  // namespace wf::generators
