#include "fuzz/worker/harness/prepared_case.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/cases/case/case_file.hpp"
#include "fuzz/cases/draw/discarded.hpp"
#include "fuzz/cases/draw/size_class.hpp"
#include "fuzz/cases/shrink/slice.hpp"
#include "fuzz/protocol/worker_state.hpp"
#include "oracle/host_expectation.hpp"

namespace wf {
namespace {

void draw_layout(Draw& draw, Placement& placement, const std::string& name, DType dtype,
                 const Shape& shape) {
  if (placement.aliases.contains(name)) return;
  Layout layout = draw.layout(dtype, shape);
  if (layout != Layout{}) placement.layouts.try_emplace(name, std::move(layout));
}

/// Its choices come before the generator's, so that they stay in place while those shrink.
std::optional<sim::Schedule> draw_schedule(Draw& draw) {
  if (!is_revised(draw.choices().front())) return std::nullopt;
  const bool present = draw.chance(50);
  const std::int64_t switches = draw.integer(0, present ? 255 : 0);
  sim::Schedule schedule{.seed = static_cast<std::uint64_t>(draw.integer(0, present ? 255 : 0))};
  for (std::size_t bit = 0; bit < sim::schedule_switches.size(); ++bit)
    schedule.*sim::schedule_switches[bit].member = (switches >> bit & 1) != 0;
  return present ? std::optional(schedule) : std::nullopt;
}

/// A model, with its own number of SMs or with as few as the default device has.
std::string draw_device(Draw& draw, const std::vector<std::string>& devices) {
  if (!is_revised(draw.choices().front())) return {};
  const bool present = draw.chance(devices.empty() ? 0 : 15);
  const std::int64_t choice = draw.integer(0, present ? 2 * std::ssize(devices) - 1 : 0);
  if (!present || devices[choice / 2].empty()) return {};
  return choice % 2 == 1 ? devices[choice / 2]
                         : fmt::format("{},{}", devices[choice / 2], default_device);
}

/// A tensor that is overwritten in place cannot have elements that share a place.
void separate(Tensors& tensors, const std::string& name) {
  for (auto& [each, tensor] : tensors) {
    if (each == name && std::ranges::count(tensor.layout().strides, 0) != 0) {
      tensor.set_layout({.offset = tensor.layout().offset});
    }
  }
}

}  // namespace

PreparedCase::PreparedCase(const Target& target, const Variant& variant, Sampling sampling)
    : target_(target),
      variant_(variant),
      sampling_(sampling),
      oracle_(target.make_expectation ? target.make_expectation()
                                      : std::make_shared<HostExpectation>(target.reference)) {}

void PreparedCase::generate(std::span<const std::uint8_t> choices,
                            std::int64_t max_input_elements) {
  generated_ = true;
  if (const auto first = StretchChoices::of(choices))
    return generate_large(*first, choices.subspan(StretchChoices::length), max_input_elements);
  Draw draw(steering.begin_case(choices), sampling_);
  draw.steer_by(steering);
  generate_from(draw, max_input_elements);
  const Choices head = steering.bytes();
  if (head.size() + test_.choices.size() > max_choices) throw Discarded("it is steered too often");
  test_.choices.insert(test_.choices.begin(), head.begin(), head.end());
}

void PreparedCase::generate_large(StretchChoices first, std::span<const std::uint8_t> rest,
                                  std::int64_t max_input_elements) {
  // The other extents stay short.
  Choices choices(rest.begin(), rest.end());
  choices.front() = revised_first_choice(choices.front() % 2);
  const auto probe = [&](Stretch stretch) {
    Draw draw(choices, sampling_, stretch);
    draw_case(draw);
    Probe result{draw.stretched()};
    if (!result.extent) return result;
    expect_outputs(false);
    for (const auto& [name, tensor] : test_.inputs) result.shapes.push_back(tensor.shape());
    for (const DeclaredOutput& output : oracle_->outputs()) result.shapes.push_back(output.shape);
    return result;
  };
  try {
    const Stretch stretch = plan_stretch(first, probe);
    first.extent = stretch.extent;
    Draw draw(choices, sampling_, stretch);
    generate_from(draw, max_input_elements);
  } catch (const std::exception& error) {
    // Whatever else is wrong with the generator or the reference, ordinary cases show.
    throw Discarded(error.what());
  }
  const Choices head = first.bytes();
  test_.choices.insert(test_.choices.begin(), head.begin(), head.end());
}

void PreparedCase::draw_case(Draw& draw) {
  const std::optional<sim::Schedule> schedule = draw_schedule(draw);
  std::string device = draw_device(draw, devices);
  test_ = target_.generate(draw);
  if (!test_.schedule) test_.schedule = schedule;
  if (test_.device.empty()) test_.device = std::move(device);
  test_.target = target_.name;
  test_.variant = variant_.name;
  for (const Attr& attr : draw.domain().attrs.all()) test_.attrs.set(attr.name, attr.value);
  for (const auto& [name, on] : test_.outputs.aliases) {
    if (find(test_.inputs, name) == nullptr) separate(test_.inputs, on);
  }
}

void PreparedCase::expect_outputs(bool gradients) {
  oracle_->require_gradients(test_.required_gradients);
  oracle_->forward(test_.attrs, test_.inputs, gradients && !is_giant());
}

void PreparedCase::expect_gradients() {
  if (!is_giant())
    return test_.grad_outputs.empty() ? void() : oracle_->backward(test_.grad_outputs);
  periodic_results_ = {*oracle_, test_.attrs, test_.inputs, test_.grad_outputs,
                       test_.required_gradients};
  if (periodic_results_.is_refused()) throw Discarded("the reference refuses a giant's first rows");
  expect_outputs(false);
}

std::int64_t PreparedCase::largest_size() const {
  std::int64_t size = 0;
  for (const auto& [name, tensor] : test_.inputs) size = std::max(size, tensor.size());
  for (const DeclaredOutput& output : oracle_->outputs())
    size = std::max(size, element_count(output.shape));
  return size;
}

void PreparedCase::generate_from(Draw& draw, std::int64_t max_input_elements) {
  draw_case(draw);
  check_sequence();
  if (test_.input_elements() > max_input_elements) throw Discarded("the case is no smaller");
  if (draw.stretched() && test_.input_elements() > max_case_elements / 2)
    throw Discarded("the case is too large to be saved");

  // A gradient past an inf or NaN cannot be judged, so incoming ones are mostly moderate.
  enum Incoming : std::uint8_t { none, moderate, any };
  // A launcher may ask for any gradient. Another executor gives only those that are required.
  const bool is_launcher = target_.reference != nullptr;
  const int possible =
      variant_.backward != nullptr && (is_launcher || !test_.required_gradients.empty()) ? 1 : 0;
  const std::size_t incoming = draw.weighted({4, 78 * possible, 18 * possible});
  const bool gradients = incoming != none;
  expect_outputs(gradients || !test_.grad_outputs.empty());
  for (const auto& [name, dtype, shape] : oracle_->outputs()) {
    if (is_launcher) draw_layout(draw, test_.outputs, name, dtype, shape);
  }
  if (gradients && !oracle_->rejection()) {
    draw_results(draw, incoming == moderate ? Values{-1e4, 1e4} : Values{});
  }
  if (draw.choices().size() > max_choices) throw Discarded("the generator makes too many choices");
  test_.choices = draw.choices();
  test_.patterns = draw.patterns();
  if (has_backward() || (is_giant() && !oracle_->rejection())) expect_gradients();
}

void PreparedCase::draw_results(Draw& draw, const Values& incoming) {
  for (const auto& [name, dtype, shape] : oracle_->outputs()) {
    if (is_floating(dtype) && find(test_.grad_outputs, name) == nullptr) {
      test_.grad_outputs.push_back({name, draw.tensor(dtype, shape, incoming)});
    }
  }
  if (target_.reference == nullptr) return;  // The executor allocates its own results.
  for (const auto& [name, on] : test_.grads.aliases) separate(test_.grad_outputs, on);
  for (const auto& [name, tensor] : test_.inputs) {
    if (is_floating(tensor.dtype())) {
      draw_layout(draw, test_.grads, name, tensor.dtype(), tensor.shape());
    }
  }
}

void PreparedCase::load(Case test, bool refit) {
  generated_ = false;
  test_ = std::move(test);
  test_.target = target_.name;
  test_.variant = variant_.name;
  if (target_.precondition != nullptr && !target_.precondition(test_)) {
    throw BadCase(fmt::format("the case is outside what {} accepts", target_.name));
  }
  expect_outputs(!test_.grad_outputs.empty());
  if (refit && !is_giant()) refit_results();
  check_sequence();
  if (oracle_->rejection()) return;
  check_placements();
  expect_gradients();
}

void PreparedCase::refit_results() {
  const auto refit_layout = [](Placement& placement, const std::string& name, const Shape& shape) {
    const auto layout = placement.layouts.find(name);
    if (layout != placement.layouts.end() && layout->second.strides.size() != shape.size()) {
      layout->second.strides.clear();
    }
  };
  for (const auto& [name, dtype, shape] : oracle_->outputs()) {
    refit_layout(test_.outputs, name, shape);
    for (auto& [of, gradient] : test_.grad_outputs) {
      if (of == name) gradient = resized(gradient, shape);
    }
  }
  for (const auto& [name, tensor] : test_.inputs) refit_layout(test_.grads, name, tensor.shape());
  Tensors earlier;
  for (const auto& [name, tensor] : test_.sequence.earlier_inputs) {
    if (const Tensor* input = find(test_.inputs, name); input && input->dtype() == tensor.dtype())
      earlier.push_back({name, resized(tensor, input->shape())});
  }
  test_.sequence.earlier_inputs = std::move(earlier);
}

void PreparedCase::check_sequence() const {
  if (test_.sequence.calls < 1 || test_.sequence.calls > Sequence::most_calls)
    throw BadCase(fmt::format("sequence: it must have from 1 to {} calls", Sequence::most_calls));
  for (const auto& [name, tensor] : test_.sequence.earlier_inputs) {
    const Tensor* input = find(test_.inputs, name);
    if (input == nullptr || input->dtype() != tensor.dtype() || input->shape() != tensor.shape() ||
        !is_floating(tensor.dtype())) {
      throw BadCase(fmt::format(
          "sequence: \"{}\" must have the name, dtype and shape of a floating input", name));
    }
  }
}

void PreparedCase::check_placements() const {
  const auto is_input = [&](const std::string& name) {
    return find(test_.inputs, name) != nullptr;
  };
  const auto is_output = [&](const std::string& name) {
    return std::ranges::count(oracle_->outputs(), name, &DeclaredOutput::name) != 0;
  };
  const auto check = [](std::string_view key, const auto& places, auto known) {
    for (const auto& [name, place] : places) {
      if (!known(name)) throw BadCase(fmt::format("{}: unknown key \"{}\"", key, name));
    }
  };
  check("output_layouts", test_.outputs.layouts, is_output);
  check("output_layouts", test_.outputs.aliases,
        [&](const std::string& name) { return is_output(name) || is_input(name); });
  check("grad_layouts", test_.grads.layouts, is_input);
  check("grad_layouts", test_.grads.aliases, is_input);
}

}  // namespace wf
