#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/io/files.hpp"
#include "fuzz/cases/case/case_file.hpp"
#include "fuzz/cases/case/element.hpp"
#include "fuzz/cases/case/tensor_json.hpp"

namespace wf {
namespace {

template <class T>
Json attr_to_json(const T& value) {
  return value;
}

Json attr_to_json(double value) {
  return std::isnan(value) ? element_to_json(float64, std::bit_cast<std::uint64_t>(value)) : value;
}

Json attr_to_json(const std::vector<std::int64_t>& integers) { return Json::array(integers); }

Json tensors_to_json(const Tensors& tensors, const Case& test,
                     const std::vector<std::string>& differentiable = {}) {
  Json::Object all;
  for (const auto& [name, tensor] : tensors) {
    Json json = tensor_to_json(tensor, test.patterns);
    if (std::ranges::count(differentiable, name) != 0) json.set("differentiable", true);
    all.emplace_back(name, std::move(json));
  }
  return all;
}

Json placement_to_json(const Placement& placement) {
  Json all = Json::object();
  for (const auto& [name, layout] : placement.layouts) {
    Json json = Json::object();
    add_layout(json, layout);
    all.set(name, std::move(json));
  }
  for (const auto& [name, on] : placement.aliases) all.set(name, Json::object({{"on", on}}));
  return all;
}

Json schedule_to_json(const sim::Schedule& schedule) {
  Json json = Json::object({{"seed", schedule.seed}});
  for (const auto& [name, member] : sim::schedule_switches) {
    if (schedule.*member) json.set(name, true);
  }
  return json;
}

void set_unless_empty(Json& json, std::string_view key, Json object) {
  if (!object.members().empty()) json.set(key, std::move(object));
}

}  // namespace

Json choices_to_json(const Choices& choices) {
  return fmt::format("{:02x}", fmt::join(choices, ""));
}

Json to_json(const Case& test) {
  Json json = Json::object({{"format", case_format}, {"target", test.target}});
  if (!test.variant.empty()) json.set("variant", test.variant);
  if (!test.note.empty()) json.set("note", test.note);

  Json attrs = Json::object();
  for (const Attr& attr : test.attrs.all()) {
    attrs.set(attr.name,
              std::visit([](const auto& value) { return attr_to_json(value); }, attr.value));
  }
  json.set("attrs", std::move(attrs));
  json.set("inputs", tensors_to_json(test.inputs, test, test.required_gradients));
  set_unless_empty(json, "grad_outputs", tensors_to_json(test.grad_outputs, test));
  set_unless_empty(json, "output_layouts", placement_to_json(test.outputs));
  set_unless_empty(json, "grad_layouts", placement_to_json(test.grads));
  if (test.schedule) json.set("schedule", schedule_to_json(*test.schedule));
  if (!test.device.empty()) json.set("device", test.device);
  if (test.sequence.calls > 1) {
    Json sequence = Json::object({{"calls", test.sequence.calls}});
    if (test.sequence.from_graph) sequence.set("from_graph", true);
    set_unless_empty(sequence, "earlier_inputs",
                     tensors_to_json(test.sequence.earlier_inputs, test));
    json.set("sequence", std::move(sequence));
  }

  if (test.expect) {
    Json expect = Json::object();
    if (test.expect->rejected) expect.set("rejected", true);
    set_unless_empty(expect, "outputs", tensors_to_json(test.expect->outputs, test));
    set_unless_empty(expect, "grads", tensors_to_json(test.expect->grads, test));
    json.set("expect", std::move(expect));
  }
  if (!test.choices.empty()) json.set("choices", choices_to_json(test.choices));
  if (!test.earlier.empty())
    json.set("earlier", Json::array(test.earlier, [](const Case& each) { return to_json(each); }));
  return json;
}

void write_case(const std::filesystem::path& path, const Case& test) {
  write_file(path, to_json(test).pretty());
}

}  // namespace wf
