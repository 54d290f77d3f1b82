#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>

#include "core/io/files.hpp"
#include "fuzz/cases/case/case_file.hpp"
#include "fuzz/cases/case/element.hpp"
#include "fuzz/cases/case/keys.hpp"
#include "fuzz/cases/case/tensor_json.hpp"

namespace wf {
namespace {

Attr::Value attr_from_json(const Json& json) {
  if (json.is<bool>()) return json.flag();
  if (json.is<Json::Array>()) {
    std::vector<std::int64_t> integers;
    for (const Json& item : json.items()) integers.push_back(item.integer());
    return integers;
  }
  const std::string& text = json.spelling();
  if (json.is<std::string>()) {
    const bool special = text.find_first_of("0123456789") == std::string::npos && parse_real(text);
    if (!special && !text.starts_with("nan:")) return text;
    return to_double(float64, element_from_json(float64, json));
  }
  std::int64_t integer = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), integer);
  if (error == std::errc{} && *end == '\0' && text != "-0") return integer;
  return json.real();
}

Tensors tensors_from_json(const Json& json, TensorReader& reader, std::optional<DType> dtype = {}) {
  Tensors tensors;
  each_member(json, [&](const std::string& name, const Json& tensor) {
    tensors.push_back({name, reader.read(tensor, dtype)});
  });
  return tensors;
}

Placement placement_from_json(const Json& json) {
  Placement placement;
  each_member(json, [&](const std::string& name, const Json& place) {
    allow_keys(place, {"strides", "offset", "on"});
    if (place.find("on") == nullptr) {
      placement.layouts[name] = layout_from_json(place);
    } else if (place.members().size() == 1) {
      placement.aliases[name] = required(place, "on", [](const Json& on) { return on.text(); });
    } else {
      throw JsonError("a tensor that is \"on\" another has that one's layout, and none of its own");
    }
  });
  return placement;
}

sim::Schedule schedule_from_json(const Json& json) {
  sim::Schedule schedule;
  each_member(json, [&](const std::string& name, const Json& value) {
    const auto* known = std::ranges::find(sim::schedule_switches, name, &sim::ScheduleSwitch::name);
    if (known != sim::schedule_switches.end()) {
      schedule.*known->member = value.flag();
    } else if (name == "seed") {
      schedule.seed = element_from_json(uint64, value);
    } else {
      std::string keys = "seed";
      for (const auto& each : sim::schedule_switches) keys += fmt::format(", {}", each.name);
      throw JsonError("unknown key; the keys here are " + keys);
    }
  });
  return schedule;
}

Expect expect_from_json(const Json& json, const std::filesystem::path& folder) {
  allow_keys(json, {"rejected", "outputs", "grads"});
  TensorReader reader(folder);
  Expect expect;
  optional(json, "rejected", [&](const Json& flag) { expect.rejected = flag.flag(); });
  optional(json, "outputs",
           [&](const Json& all) { expect.outputs = tensors_from_json(all, reader, float64); });
  optional(json, "grads",
           [&](const Json& all) { expect.grads = tensors_from_json(all, reader, float64); });
  if (expect.rejected && !(expect.outputs.empty() && expect.grads.empty())) {
    throw JsonError("a case that is \"rejected\" has no outputs or grads");
  }
  return expect;
}

void read_inputs(const Json& json, TensorReader& reader, Case& test) {
  each_member(json, [&](const std::string& name, const Json& spelled) {
    Tensor tensor = reader.read(spelled);
    Gradient gradient = Gradient::optional;
    optional(spelled, "differentiable", [&](const Json& flag) {
      if (flag.flag()) gradient = Gradient::required;
    });
    test.input(name, std::move(tensor), gradient);
  });
}

std::vector<Case> earlier_cases(const Json& json, const std::filesystem::path& folder) {
  std::vector<Case> cases;
  std::int64_t elements = 0;
  for (const Json& item : json.items()) {
    if (item.find("earlier") != nullptr) throw JsonError("an earlier case has none of its own");
    cases.push_back(
        under(std::to_string(cases.size()), [&] { return case_from_json(item, folder); }));
    elements += cases.back().input_elements();
    if (cases.size() > max_earlier_cases || elements > max_case_elements) {
      throw JsonError(fmt::format("the limits are {} cases and {} input elements in all",
                                  max_earlier_cases, max_case_elements));
    }
  }
  return cases;
}

Sequence sequence_from_json(const Json& json, TensorReader& reader) {
  allow_keys(json, {"calls", "from_graph", "earlier_inputs"});
  Sequence sequence;
  required(json, "calls", [&](const Json& calls) {
    sequence.calls = std::clamp<std::int64_t>(calls.integer(), 0, INT_MAX);
  });
  optional(json, "from_graph", [&](const Json& flag) { sequence.from_graph = flag.flag(); });
  optional(json, "earlier_inputs",
           [&](const Json& all) { sequence.earlier_inputs = tensors_from_json(all, reader); });
  return sequence;
}

void check_format(const Json& format) {
  if (format.integer() != case_format) {
    throw JsonError(fmt::format("this release of warpfuzz reads format {}, not {}", case_format,
                                format.integer()));
  }
}

}  // namespace

Choices choices_from_json(const Json& json) {
  const std::string& digits = json.text();
  if (digits.size() % 2 != 0 || digits.size() > 2 * max_choices ||
      digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
    throw JsonError(fmt::format("expected at most {} pairs of hexadecimal digits", max_choices));
  }
  Choices choices(digits.size() / 2);
  for (std::size_t i = 0; i < choices.size(); ++i) {
    std::from_chars(&digits[2 * i], &digits[2 * i + 2], choices[i], 16);
  }
  return choices;
}

Case case_from_json(const Json& json, const std::filesystem::path& folder) {
  // First, since a later format may well have keys that are unknown here.
  optional(json, "format", check_format);
  allow_keys(json, {"format", "target", "variant", "note", "attrs", "inputs", "grad_outputs",
                    "output_layouts", "grad_layouts", "schedule", "device", "expect", "choices",
                    "earlier", "sequence"});
  required(json, "format", check_format);

  Case test;
  TensorReader reader(folder);
  required(json, "target", [&](const Json& text) { test.target = text.text(); });
  optional(json, "variant", [&](const Json& text) { test.variant = text.text(); });
  optional(json, "note", [&](const Json& text) { test.note = text.text(); });
  optional(json, "attrs", [&](const Json& attrs) {
    if (attrs.members().size() > max_case_tensors) throw JsonError("too many attrs");
    each_member(attrs, [&](const std::string& name, const Json& value) {
      test.attr(name, attr_from_json(value));
    });
  });
  required(json, "inputs", [&](const Json& inputs) { read_inputs(inputs, reader, test); });
  optional(json, "grad_outputs",
           [&](const Json& all) { test.grad_outputs = tensors_from_json(all, reader); });
  optional(json, "output_layouts",
           [&](const Json& all) { test.outputs = placement_from_json(all); });
  optional(json, "grad_layouts", [&](const Json& all) { test.grads = placement_from_json(all); });
  optional(json, "schedule", [&](const Json& all) { test.schedule = schedule_from_json(all); });
  optional(json, "device", [&](const Json& text) { test.device = text.text(); });
  optional(json, "expect", [&](const Json& all) { test.expect = expect_from_json(all, folder); });
  optional(json, "choices", [&](const Json& text) { test.choices = choices_from_json(text); });
  optional(json, "earlier", [&](const Json& all) { test.earlier = earlier_cases(all, folder); });
  optional(json, "sequence",
           [&](const Json& all) { test.sequence = sequence_from_json(all, reader); });
  if (test.expect && !test.expect->grads.empty() && test.grad_outputs.empty()) {
    throw KeyError("expect.grads: there are no \"grad_outputs\" to derive them from");
  }
  test.patterns = std::move(reader.patterns);
  return test;
}

Case read_case(const std::filesystem::path& path) {
  try {
    return case_from_json(Json::parse(read_file(path, max_case_file_bytes)), path.parent_path());
  } catch (const JsonError& error) {
    throw FileError(path, error.what());
  }
}

}  // namespace wf
