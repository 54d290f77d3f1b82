// The values of tensors: a pattern, with edge values planted in it.
#include <algorithm>
#include <cmath>

#include "core/elements.hpp"
#include "core/giants.hpp"
#include "fuzz/cases/case/layout.hpp"
#include "fuzz/cases/case/random.hpp"
#include "fuzz/cases/draw/discarded.hpp"
#include "fuzz/cases/draw/steering.hpp"
#include "warpfuzz/draw.hpp"

namespace wf {
namespace {

using Form = Pattern::Form;

constexpr std::int64_t max_drawn_elements = std::int64_t{1} << 20;
constexpr int plants_per_tensor = 2;

/// The elements `first`, `first + step`, ... of a tensor.
struct Run {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t step = 1;
};

enum class Region : std::uint8_t { none, all, element, row, row_start, row_end, slice, tile };

/// Favours the two ends.
std::int64_t position(unsigned choice, std::int64_t count) {
  if (choice < 80) return choice % count;
  if (choice < 160) return count - 1 - (choice < 130 ? 0 : choice % 8 % count);
  return static_cast<std::int64_t>(random_bits(choice, 0) % count);
}

/// A row is a line of elements along any one axis, most often the last.
Run locate(Region region, const Tensor& tensor, unsigned variety, unsigned place) {
  const std::int64_t element = position(place, tensor.size());
  if (region == Region::all || tensor.rank() == 0) return {0, tensor.size()};
  if (region == Region::element) return {element, 1};
  if (region == Region::slice) {
    const std::int64_t inner = tensor.size() / tensor.shape().front();
    return {element / inner * inner, inner};
  }
  if (region == Region::tile) {
    const std::int64_t tile = std::int64_t{4} << variety % 9;
    const std::int64_t first = element / tile * tile;
    return {first, std::min(tile, tensor.size() - first)};
  }
  const int axis = tensor.rank() - 1 - (variety < 128 ? variety % tensor.rank() : 0);
  const std::int64_t length = tensor.shape()[axis];
  const std::int64_t step = contiguous_strides(tensor.shape())[axis];
  const std::int64_t along = element / step % length;
  const std::int64_t first = element - along * step;
  if (region == Region::row_start) return {first, std::max<std::int64_t>(along, 1), step};
  if (region == Region::row_end) return {element, length - along, step};
  return {first, length, step};
}

/// The nearest thing to `value` inside the bounds that keeps different values apart.
double fold(double value, double min, double max) {
  if (std::isnan(value)) value = 0;
  if (value >= min && value <= max) return value;
  const double past = value < min ? min - value : value - max;
  // The remainder is exact in either type, and that of long doubles is several times as quick.
  const auto inward = static_cast<double>(
      std::isfinite(past) && max > min ? std::fmod(static_cast<long double>(past), max - min) : 0);
  return value < min ? min + inward : max - inward;
}

void confine(Tensor& tensor, const Values& a, const Values& b) {
  const DType dtype = tensor.dtype();
  double min = std::max(a.min, b.min);
  double max = std::min(a.max, b.max);
  const bool finite = a.finite || b.finite;
  if (!finite && std::isinf(min) && std::isinf(max)) return;
  if (finite && is_floating(dtype)) {
    min = std::max(min, -float_limits(dtype).max);
    max = std::min(max, float_limits(dtype).max);
  }
  const auto inside = [&](std::uint64_t bits) {
    const double value = elements::decode(dtype, bits);
    return value >= min && value <= max;
  };
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    if (inside(elements::load_bits(dtype, tensor.bytes().data(), i))) continue;
    // Rounding may step just outside the bounds, and then a neighbour is inside.
    const std::uint64_t bits = to_bits(dtype, fold(tensor.value(i), min, max));
    tensor.set_bits(i, inside(bits) ? bits : inside(bits + 1) ? bits + 1 : bits - 1);
    if (!inside(tensor.bits(i))) throw BadCase("the dtype has no value inside the given bounds");
  }
}

}  // namespace

Tensor Draw::blank(DType dtype, const Shape& shape) const {
  double count = 1;
  for (const std::int64_t extent : shape) count *= static_cast<double>(extent);
  if (stretch_ && stretch_->is_giant && count >= giants::least_rows) {
    if (count > max_span) throw Discarded("a drawn tensor has more than 2^34 elements");
    Shape rows = shape;
    rows.front() = giants::period_rows;
    if (shape.front() >= giants::least_rows && element_count(rows) <= giants::longest_period)
      return {dtype, rows};
    constexpr std::int64_t prime = 1021;
    return {dtype, {prime}};
  }
  if (count > (stretch_ ? 2 : 1) * max_drawn_elements)
    throw Discarded("a drawn tensor has more than 2^20 elements");
  return {dtype, shape};
}

Tensor Draw::completed(Tensor tensor, const Shape& shape) {
  tensor.set_layout(layout_of(tensor.dtype(), shape, true));
  if (tensor.shape() != shape) return tensor.repeated_to(shape);
  make_consistent(tensor);
  return tensor;
}

Pattern Draw::pattern(DType dtype) {
  const bool floating = is_floating(dtype);
  if (plain_) return {Form::bell, 0, floating ? 1.0 : 10.0, 1, uniform(256)};
  const int rare = hostile_values_ && floating ? 2 : 0;
  const FloatLimits limits = float_limits(floating ? dtype : float32);
  const double noise = dtype == float16 || dtype == bfloat16 ? 0x1p-5 : 0x1p-12;
  const int exponents = std::ilogb(limits.max);
  const std::array patterns{
      Pattern{Form::fill, 0},
      Pattern{Form::fill, 1},
      Pattern{Form::ramp, 1, 1, 13},
      Pattern{Form::integers, -2, 1, 5},  // Ties and exact zeros.
      Pattern{Form::bell},
      Pattern{Form::uniform},
      Pattern{Form::uniform, 1, 0.9},   // One sign, so that sums grow.
      Pattern{Form::uniform, -1, 0.9},  // Below zero, which is no identity of max.
      Pattern{Form::bell, 1, noise},    // A big offset with small noise.
      Pattern{Form::wide, 0, 1, 6},
      Pattern{Form::wide, 0, 1, exponents},
      Pattern{Form::bits},
  };
  Pattern pattern =
      patterns.at(weighted({3, 3, 3, 8, 16, 6, 6, 2, 6, 3, rare, floating ? rare : 20}));

  // The rare scales put squares, and then the values themselves, at the edge of the range.
  const double tiny = dtype == float16 ? 1e-4 : 1e-12;
  const std::array scales{1.0,
                          0.1,
                          8.0,
                          100.0,
                          1e-3,
                          tiny,
                          std::sqrt(limits.max),
                          std::sqrt(limits.min_normal),
                          limits.max / 16,
                          limits.min_normal};
  const int small = floating ? 3 : 0;
  const double scale = scales.at(weighted({30, small, 5, 5, small, small, rare, rare, rare, rare}));
  pattern.center *= scale;
  pattern.scale *= floating || pattern.form <= Form::integers ? scale : 10 * scale;
  pattern.seed = random_bits(uniform(256), patterns_.size()) % 100000;
  return pattern;
}

void Draw::plant(Tensor& tensor, const Pattern& around) {
  const auto region =
      static_cast<Region>(weighted({hostile_values_ ? 14 : 40, 1, 10, 6, 3, 2, 2, 2}));
  if (region == Region::none || tensor.size() == 0) {
    made_.back() = 0;
    return skip(3);
  }

  const DType dtype = tensor.dtype();
  const bool floating = is_floating(dtype);
  const FloatLimits limits = float_limits(floating ? dtype : float32);
  const double size = std::abs(around.center) + std::abs(around.scale);
  const double spike = std::min(64 * size, limits.max);
  const double tie = tensor.value(0);
  const std::array<double, 16> values{0,
                                      1,
                                      -0.0,
                                      tie,
                                      -tie,
                                      spike,
                                      -spike,
                                      INFINITY,
                                      -INFINITY,
                                      NAN,
                                      -NAN,
                                      NAN,
                                      limits.max,
                                      -limits.max,
                                      limits.min_normal,
                                      limits.min_subnormal};
  constexpr std::size_t signalling = 11;
  const int rare = hostile_values_ ? 2 : 0;
  const std::size_t value = weighted({12, 2, 2, 3, 2, 4, 2, 6 * rare, 9 * rare, 5 * rare, 2 * rare,
                                      floating ? rare : 0, rare, rare, rare, rare});
  const std::uint64_t bits =
      value == signalling ? to_bits(dtype, INFINITY) + 1 : to_bits(dtype, values.at(value));

  const unsigned variety = uniform(256);
  const Run run = locate(region, tensor, variety, uniform(256));
  for (std::int64_t i = 0; i < run.count; ++i) tensor.set_bits(run.first + i * run.step, bits);
}

Tensor Draw::tensor(DType dtype, const Shape& shape, Values values) {
  Tensor tensor = blank(dtype, shape);
  const Pattern base = patterns_.emplace_back(pattern(dtype));
  base.apply(tensor);
  for (int i = 0; i < plants_per_tensor && !plain_; ++i) plant(tensor, base);
  if (steering_ != nullptr) steering_->elements(tensor);
  confine(tensor, values, is_floating(dtype) ? domain_.values : Values{});
  return completed(std::move(tensor), shape);
}

}  // namespace wf
