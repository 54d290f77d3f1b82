#include "oracle/expectation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/names.hpp"
#include "oracle/compare.hpp"
#include "oracle/unordered.hpp"

namespace wf {
namespace {

constexpr std::int64_t piece_elements = 1 << 14;

void require_like(std::string_view role, std::string_view name, DType dtype, const Shape& shape,
                  const Tensor& given) {
  if (given.shape() == shape && given.dtype() == dtype) return;
  throw BadCase(fmt::format("{} \"{}\" is {}{}, but must be {}{}", role, name,
                            name_of(given.dtype()), to_string(given.shape()), name_of(dtype),
                            to_string(shape)));
}

/// `expect` fills a piece, given the index of its first element.
template <class Fill>
void compare_in_pieces(Comparison& comparison, std::int64_t size, std::vector<Expected>& storage,
                       Fill expect) {
  for (std::int64_t first = 0; first < size; first += piece_elements) {
    const auto count = static_cast<std::size_t>(std::min(size - first, piece_elements));
    if (storage.size() < count) storage.resize(count);
    expect(first, std::span(storage).first(count));
    comparison.add(first, std::span(storage).first(count));
  }
}

Expectation::Bounds bounds_of(const std::vector<Expected>& expected, const Shape& shape) {
  using enum Expectation::Bounds::Rule;
  Expectation::Bounds bounds{{float64, shape}, {float64, shape}, {uint8, shape}, {uint64, shape}};
  for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
    const Expected& element = expected[i];
    if (element.exact_bits) bounds.bits.set_bits(i, element.bits);
    bounds.rules.set_bits(i, element.waiver == Expected::Waiver::ignored ? ignored
                             : element.exact_bits                        ? same_bits
                             : element.may_be_nan                        ? within_or_nan
                                                                         : within);
    bounds.values.set_value(i, element.value);
    bounds.allowances.set_value(i, element.judged() ? element.allowance : std::nan(""));
  }
  return bounds;
}

}  // namespace

void Expectation::forward(const Attrs& attrs, const Tensors& inputs, bool gradients) {
  inputs_ = &inputs;
  may_have_gradients_ = gradients;
  has_gradients_ = false;
  run_forward(attrs, inputs, gradients);
}

void Expectation::backward(const Tensors& grad_outputs) {
  if (!may_have_gradients_ || rejection()) {
    throw std::logic_error("backward needs an accepted case that was run with gradients");
  }
  for (const auto& [name, tensor] : grad_outputs) {
    const DeclaredOutput& output = outputs()[output_index(name)];
    require_like("the gradient of output", name, output.dtype, output.shape, tensor);
  }
  run_backward(grad_outputs);
  has_gradients_ = true;
}

std::size_t Expectation::output_index(std::string_view name) const {
  const auto found = std::ranges::find(outputs(), name, &DeclaredOutput::name);
  if (found == outputs().end())
    throw BadCase(fmt::format("the reference has no output \"{}\"", name));
  return found - outputs().begin();
}

std::size_t Expectation::input_index(std::string_view name) const {
  const auto found = std::ranges::find(*inputs_, name, &NamedTensor::name);
  if (found == inputs_->end() || !is_floating(found->tensor.dtype())) {
    throw BadCase(fmt::format("there is no floating input \"{}\" to have a gradient", name));
  }
  if (!has_gradients_) throw BadCase(fmt::format("a gradient of \"{}\" needs grad_outputs", name));
  return found - inputs_->begin();
}

std::vector<Expected> Expectation::whole_output(std::size_t output) const {
  std::vector<Expected> expected(element_count(outputs()[output].shape));
  expect_output(output, 0, expected);
  return expected;
}

std::vector<Expected> Expectation::whole_gradient(std::size_t input) const {
  std::vector<Expected> expected((*inputs_)[input].tensor.size());
  expect_gradient(input, 0, expected);
  return expected;
}

bool Expectation::ignores(std::string_view output, std::int64_t element) const {
  Expected expected;
  expect_output(output_index(output), element, {&expected, 1});
  return expected.waiver == Expected::Waiver::ignored;
}

void Expectation::refine_fully() const {
  while (refine()) continue;
}

template <class Compare>
std::optional<Mismatch> Expectation::judge(Kind kind, std::string name, const Tensor& got,
                                           Tally& tally, Compare compare) const {
  const Tally before = tally;
  Comparison first(kind, std::move(name), got, tally);
  compare(first);
  const std::int64_t doubtful = first.wrong();
  std::optional<Mismatch> mismatch = std::move(first).mismatch();
  while (mismatch && refine()) {
    tally = before;
    Comparison again(kind, mismatch->tensor, got, tally);
    compare(again);
    // The others have met the tighter allowances.
    tally.unjudged = std::min(tally.unjudged, before.unjudged + doubtful);
    mismatch = std::move(again).mismatch();
  }
  return mismatch;
}

std::optional<Mismatch> Expectation::judge_output(std::string_view name, const Tensor& got,
                                                  Tally& tally) const {
  const std::size_t output = output_index(name);
  require_like("output", name, outputs()[output].dtype, outputs()[output].shape, got);
  return judge(Kind::output_mismatch, std::string(name), got, tally, [&](Comparison& comparison) {
    if (unordered(output).empty()) {
      return compare_in_pieces(comparison, got.size(), piece_, [&](std::int64_t first, auto piece) {
        expect_output(output, first, piece);
      });
    }
    std::vector<Expected> expected = whole_output(output);
    for (const auto [first, count] : unordered(output)) {
      match_order(std::span(expected).subspan(first, count), got, first);
    }
    comparison.add(0, expected);
  });
}

std::optional<Mismatch> Expectation::judge_gradient(std::string_view input, const Tensor& got,
                                                    Tally& tally) const {
  const std::size_t index = input_index(input);
  const Tensor& of = (*inputs_)[index].tensor;
  require_like("the gradient of", input, of.dtype(), of.shape(), got);
  return judge(
      Kind::gradient_mismatch, gradient_name(input), got, tally, [&](Comparison& comparison) {
        compare_in_pieces(comparison, got.size(), piece_, [&](std::int64_t first, auto piece) {
          expect_gradient(index, first, piece);
        });
      });
}

std::optional<Mismatch> Expectation::judge_reference(const Expect& expect) const {
  if (rejection().has_value() != expect.rejected) {
    return Mismatch{
        Kind::expect_mismatch,
        expect.rejected
            ? "the reference accepts a case that is expected to be refused"
            : "the reference refuses a case that is expected to be valid: " + *rejection()};
  }
  if (expect.rejected) return std::nullopt;

  refine_fully();
  for (const auto& [name, tensor] : expect.outputs) {
    const std::size_t output = output_index(name);
    std::vector<Expected> expected = whole_output(output);
    for (const auto [first, count] : unordered(output)) {
      if (tensor.size() != std::ssize(expected)) break;
      match_order(std::span(expected).subspan(first, count), tensor, first);
    }
    auto mismatch =
        compare_with_expect(name, outputs()[output].shape, expected, tensor, is_approximate());
    if (mismatch) return mismatch;
  }
  for (const auto& [name, tensor] : expect.grads) {
    const std::size_t input = input_index(name);
    auto mismatch = compare_with_expect(gradient_name(name), (*inputs_)[input].tensor.shape(),
                                        whole_gradient(input), tensor, is_approximate());
    if (mismatch) return mismatch;
  }
  return std::nullopt;
}

std::vector<Expected> Expectation::expected_output(std::string_view name) const {
  refine_fully();
  const std::size_t output = output_index(name);
  std::vector<Expected> expected = whole_output(output);
  for (const auto [first, count] : unordered(output)) {
    for (Expected& element : std::span(expected).subspan(first, count)) {
      element.allowance = Expected::unjudged().allowance;
    }
  }
  return expected;
}

std::vector<Expected> Expectation::expected_gradient(std::string_view input) const {
  refine_fully();
  return whole_gradient(input_index(input));
}

Expectation::Bounds Expectation::output_bounds(std::string_view name) const {
  return bounds_of(expected_output(name), outputs()[output_index(name)].shape);
}

Expectation::Bounds Expectation::gradient_bounds(std::string_view input) const {
  return bounds_of(expected_gradient(input), (*inputs_)[input_index(input)].tensor.shape());
}

}  // namespace wf
