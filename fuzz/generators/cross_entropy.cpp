#include <algorithm>
#include <string>

#include "warpfuzz/operators.hpp"

namespace wf::generators {
namespace {

/// Labels that shared one place each get their own.
void set_label(Tensor& labels, std::int64_t row, std::int64_t label) {
  if (labels.layout().strides == Shape{0}) labels.set_layout({.offset = labels.layout().offset});
  labels.set_integer(row, label);
}

/// Ignores no label, or a run, or every other or third one, or all.
void ignore_some(Draw& draw, Tensor& labels, std::int64_t ignore_index, bool all) {
  const std::int64_t period = draw.one_of({0, 0, 0, 2, 3, 1, 1});
  const std::int64_t first = draw.one_of<std::int64_t>({0, 1, labels.size() / 2});
  for (std::int64_t row = 0; row < labels.size(); ++row) {
    if (all || (period > 0 && row >= first && (row - first) % period == 0)) {
      set_label(labels, row, ignore_index);
    }
  }
}

/// Rarely puts one label just out of range, or far out, or where only its low 32 bits are in range.
void maybe_spoil(Draw& draw, Tensor& labels, std::int64_t classes) {
  const IntegerLimits limits = integer_limits(labels.dtype());
  const bool invalid = draw.invalid();
  const std::int64_t row = draw.one_of<std::int64_t>({0, labels.size() - 1, labels.size() / 2});
  const std::int64_t wrapped = std::min(std::int64_t{1} << 32, limits.max);
  const auto label = draw.one_of<std::int64_t>({classes, -1, wrapped, limits.max, limits.min});
  if (invalid && labels.size() > 0) set_label(labels, row, label);
}

}  // namespace

Case cross_entropy(Draw& draw) {
  const DType dtype = draw.dtype();
  const DType label_dtype = draw.dtype({int64, int32});
  const std::int64_t rows = draw.extent();
  const bool ignores = std::ranges::count(draw.domain().without, "ignore_index") == 0;
  const std::int64_t classes = draw.width({.min = ignores ? 0 : 1});
  const std::string reduction = draw.one_of({"mean", "sum", "none"});
  const std::int64_t ignore_index =
      draw.fixed_or("ignore_index", draw.one_of<std::int64_t>({-100, -100, -1, 0, classes}));

  Tensor logits = draw.tensor(dtype, {rows, classes});
  Tensor labels = draw.indices(label_dtype, {rows}, std::max<std::int64_t>(classes, 1));
  if (ignores) ignore_some(draw, labels, ignore_index, classes == 0);
  maybe_spoil(draw, labels, classes);
  return Case{}
      .attr("reduction", reduction)
      .attr("ignore_index", ignores ? ignore_index : -100)
      .input("logits", std::move(logits), differentiable)
      .input("labels", std::move(labels));
}

}  // namespace wf::generators
