#include "fuzz/judge/oracle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "fuzz/case/case_text.hpp"
#include "fuzz/judge/compare.hpp"
#include "fuzz/judge/finite_differences.hpp"
#include "reference/numerics/evaluation.hpp"

namespace wf {
namespace {

using numerics::Evaluation;
using numerics::Expected;
using numerics::infinity;

/// Widens `expected` until what `other` allows passes too.
void enclose(std::vector<Expected>& expected, const std::vector<Expected>& other) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    Expected& a = expected[i];
    const Expected& b = other[i];
    if (a.exact_bits && b.exact_bits && a.bits == b.bits) continue;
    const bool same = a.value == b.value || (std::isnan(a.value) && std::isnan(b.value));
    const double reach = (same ? 0 : std::abs(a.value - b.value)) + b.allowance;
    a.allowance = std::isnan(reach) ? infinity : std::max(a.allowance, reach);
    a.exact_bits = false;
    a.may_be_nan |= b.may_be_nan;
  }
}

bool same_outputs(const Evaluation& a, const Evaluation& b) {
  if (a.rejection() || b.rejection() || a.output_count() != b.output_count()) return false;
  for (std::size_t i = 0; i < a.output_count(); ++i) {
    if (a.output_at(i).shape != b.output_at(i).shape) return false;
  }
  return true;
}

void require_like(const HostStorage& declared, const Tensor& given, std::string_view role) {
  if (given.shape() == declared.shape && given.dtype() == declared.dtype) return;
  throw BadCase(fmt::format("{} \"{}\" is {}{}, but must be {}{}", role, declared.name,
                            name_of(given.dtype()), to_string(given.shape()),
                            name_of(declared.dtype), to_string(declared.shape)));
}

Finding expect_mismatch(std::string message, std::string tensor = {}) {
  return {
      .kind = Kind::expect_mismatch, .message = std::move(message), .tensor = std::move(tensor)};
}

std::optional<Finding> judge_values(const std::string& name, const Shape& shape,
                                    const std::vector<Expected>& expected, const Tensor& outside,
                                    bool plain) {
  if (outside.shape() == shape) return compare_with_expect(name, expected, outside, plain);
  return expect_mismatch(fmt::format("{}: reference has shape {}, expect {}", name,
                                     to_string(shape), to_string(outside.shape())),
                         name);
}

Oracle::Bounds bounds_of(const std::vector<Expected>& expected, const Shape& shape) {
  using enum Oracle::Bounds::Rule;
  Oracle::Bounds bounds{{float64, shape}, {float64, shape}, {uint8, shape}, {uint64, shape}};
  for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
    if (expected[i].exact_bits) bounds.bits.set_bits(i, expected[i].bits);
    bounds.rules.set_bits(i, expected[i].exact_bits   ? same_bits
                             : expected[i].may_be_nan ? within_or_nan
                                                      : within);
    bounds.values.set_value(i, expected[i].value);
    bounds.allowances.set_value(i, expected[i].judged() ? expected[i].allowance : std::nan(""));
  }
  return bounds;
}

}  // namespace

struct Oracle::State {
  /// Runs the reference with every doubtful comparison true, and with every one false.
  void run_other_sides(Evaluation::Request request);
  [[nodiscard]] std::size_t output_index(std::string_view name) const;
  [[nodiscard]] std::size_t input_index(std::string_view name) const;
  const std::vector<Expected>& expect_output(std::size_t output);
  const std::vector<Expected>& expect_gradient(std::size_t input);

  Evaluation main;
  std::array<Evaluation, 2> other_sides;
  std::size_t other_side_count = 0;
  Evaluation probe;

  std::vector<DeclaredOutput> outputs;
  Tensors grad_outputs;
  bool has_gradients = false;
  std::vector<Expected> expected;
  std::vector<Expected> scratch;
};

void Oracle::State::run_other_sides(Evaluation::Request request) {
  for (const auto lean : {numerics::Lean::yes, numerics::Lean::no}) {
    request.lean = lean;
    Evaluation& side = other_sides.at(other_side_count);
    try {
      side.run(request);
    } catch (const BadCase&) {
      // Answers that contradict each other can send a sound reference out of range.
      continue;
    }
    if (same_outputs(main, side)) ++other_side_count;
  }
}

std::size_t Oracle::State::output_index(std::string_view name) const {
  const auto found = std::ranges::find(outputs, name, &DeclaredOutput::name);
  if (found == outputs.end())
    throw BadCase(fmt::format("the reference has no output \"{}\"", name));
  return found - outputs.begin();
}

std::size_t Oracle::State::input_index(std::string_view name) const {
  const Tensors& inputs = *main.request().inputs;
  const auto found = std::ranges::find(inputs, name, &NamedTensor::name);
  if (found == inputs.end() || !is_floating(found->tensor.dtype())) {
    throw BadCase(fmt::format("there is no floating input \"{}\" to have a gradient", name));
  }
  if (!has_gradients) throw BadCase(fmt::format("a gradient of \"{}\" needs grad_outputs", name));
  return found - inputs.begin();
}

const std::vector<Expected>& Oracle::State::expect_output(std::size_t output) {
  main.expect_output(output, expected);
  for (std::size_t i = 0; i < other_side_count; ++i) {
    other_sides.at(i).expect_output(output, scratch);
    enclose(expected, scratch);
  }
  return expected;
}

const std::vector<Expected>& Oracle::State::expect_gradient(std::size_t input) {
  if (!main.expect_gradient(input, expected)) {
    estimate_gradient(main, input, grad_outputs, probe, expected);
  }
  for (std::size_t i = 0; i < other_side_count; ++i) {
    if (other_sides.at(i).expect_gradient(input, scratch)) enclose(expected, scratch);
  }
  return expected;
}

Oracle::Oracle() : state_(std::make_unique<State>()) {}
Oracle::~Oracle() = default;

void Oracle::forward(void (*reference)(Host&), const Case& test, bool gradients) {
  State& state = *state_;
  state.has_gradients = false;
  state.other_side_count = 0;
  const Evaluation::Request request{
      .reference = reference, .attrs = &test.attrs, .inputs = &test.inputs, .gradients = gradients};
  state.main.run(request);
  if (state.main.doubtful() && !state.main.rejection()) state.run_other_sides(request);

  state.outputs.resize(state.main.output_count());
  for (std::size_t i = 0; i < state.outputs.size(); ++i) {
    const HostStorage& output = state.main.output_at(i);
    state.outputs[i].name = output.name;
    state.outputs[i].dtype = output.dtype;
    state.outputs[i].shape = output.shape;
  }
}

const std::optional<std::string>& Oracle::rejection() const { return state_->main.rejection(); }

const std::vector<DeclaredOutput>& Oracle::outputs() const { return state_->outputs; }

std::vector<std::string> Oracle::unread_inputs() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < state_->main.request().inputs->size(); ++i) {
    const HostStorage& input = state_->main.input_at(i);
    if (!input.asked_for) names.push_back(input.name);
  }
  return names;
}

void Oracle::backward(const Tensors& grad_outputs) {
  State& state = *state_;
  if (!state.main.request().gradients || rejection()) {
    throw std::logic_error("Oracle::backward needs an accepted case that was run with gradients");
  }
  for (const auto& [name, tensor] : grad_outputs) {
    require_like(state.main.output_at(state.output_index(name)), tensor, "the gradient of output");
  }
  // Finite differences read them when a gradient is judged, and the caller's may be gone by then.
  if (state.main.plain()) state.grad_outputs = grad_outputs;
  state.main.run_backward(grad_outputs);
  for (std::size_t i = 0; i < state.other_side_count; ++i) {
    state.other_sides.at(i).run_backward(grad_outputs);
  }
  state.has_gradients = true;
}

std::optional<Finding> Oracle::judge_output(std::string_view name, const Tensor& got,
                                            Tally& tally) const {
  const std::size_t output = state_->output_index(name);
  require_like(state_->main.output_at(output), got, "output");
  return compare_with_kernel(Kind::output_mismatch, std::string(name),
                             state_->expect_output(output), got, tally);
}

std::optional<Finding> Oracle::judge_gradient(std::string_view input, const Tensor& got,
                                              Tally& tally) const {
  const std::size_t index = state_->input_index(input);
  require_like(state_->main.input_at(index), got, "the gradient of");
  return compare_with_kernel(Kind::gradient_mismatch, gradient_name(input),
                             state_->expect_gradient(index), got, tally);
}

std::optional<Finding> Oracle::judge_reference(const Expect& expect) const {
  if (rejection().has_value() != expect.rejected) {
    return expect_mismatch(expect.rejected
                               ? "the reference accepts a case that is expected to be refused"
                               : "the reference refuses a case that is expected to be valid: " +
                                     *rejection());
  }
  if (expect.rejected) return std::nullopt;

  State& state = *state_;
  const bool plain = state.main.plain();
  for (const auto& [name, tensor] : expect.outputs) {
    const std::size_t output = state.output_index(name);
    const Shape& shape = state.outputs[output].shape;
    if (auto finding = judge_values(name, shape, state.expect_output(output), tensor, plain)) {
      return finding;
    }
  }
  for (const auto& [name, tensor] : expect.grads) {
    const std::size_t input = state.input_index(name);
    const Shape& shape = state.main.input_at(input).shape;
    if (auto finding =
            judge_values(gradient_name(name), shape, state.expect_gradient(input), tensor, plain)) {
      return finding;
    }
  }
  return std::nullopt;
}

Oracle::Bounds Oracle::output_bounds(std::string_view name) const {
  const std::size_t output = state_->output_index(name);
  return bounds_of(state_->expect_output(output), state_->outputs[output].shape);
}

Oracle::Bounds Oracle::gradient_bounds(std::string_view input) const {
  const std::size_t index = state_->input_index(input);
  return bounds_of(state_->expect_gradient(index), state_->main.input_at(index).shape);
}

}  // namespace wf
