#include "fuzz/cases/case/case_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "fuzz/cases/case/element.hpp"

namespace wf {
namespace {

constexpr std::int64_t shown_whole = 40;

std::string element_text(const Tensor& tensor, std::int64_t index) {
  const Json json = element_to_json(tensor.dtype(), tensor.bits(index));
  return json.is<std::string>() ? json.text() : json.dump();
}

void print_axis(const Tensor& tensor, int axis, std::int64_t first, std::int64_t count,
                std::string& out) {
  if (axis == tensor.rank()) {
    out += element_text(tensor, first);
    return;
  }
  const std::int64_t extent = tensor.shape()[axis];
  const std::int64_t inner = count / extent;
  std::int64_t special = 0;
  while (special < count && std::isfinite(tensor.value(first + special))) ++special;
  const std::int64_t ends = tensor.size() <= shown_whole ? extent : inner == 1 ? 3 : 1;

  out += '[';
  bool eliding = false;
  for (std::int64_t i = 0; i < extent; ++i) {
    const bool shown = i < ends || i >= extent - ends || i == special / inner;
    if (i > 0 && (shown || !eliding)) out += ", ";
    if (shown) print_axis(tensor, axis + 1, first + i * inner, inner, out);
    if (!shown && !eliding) out += "...";
    eliding = !shown;
  }
  out += ']';
}

std::string layout_text(const Layout& layout) {
  std::string text;
  if (!layout.strides.empty()) text += " strides " + to_string(layout.strides);
  if (layout.offset != 0) text += fmt::format(" offset {}", layout.offset);
  return text;
}

std::string tensor_text(const Tensor& tensor) {
  std::string text = fmt::format("{}{}{}", name_of(tensor.dtype()), to_string(tensor.shape()),
                                 layout_text(tensor.layout()));
  if (tensor.repeats()) {
    const Tensor period = tensor.period();
    print_axis(period, 0, 0, period.size(), text += fmt::format(" = {} elements ", period.size()));
    return text + ", repeated";
  }
  if (tensor.size() > 0) print_axis(tensor, 0, 0, tensor.size(), text += " = ");
  return text;
}

std::string attr_text(const Attr& attr) {
  const auto text = [&]<class T>(const T& value) {
    if constexpr (std::is_same_v<T, Shape>) {
      return fmt::format("{} = {}", attr.name, to_string(value));
    } else {
      return fmt::format("{} = {}", attr.name, value);
    }
  };
  return std::visit(text, attr.value);
}

std::string schedule_text(const sim::Schedule& schedule) {
  std::string text = fmt::format("seed {}", schedule.seed);
  for (const auto& [name, member] : sim::schedule_switches) {
    if (schedule.*member) text += fmt::format(", {}", name);
  }
  return text;
}

}  // namespace

std::string to_text(const Case& test) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const auto& [name, tensor] : test.inputs) rows.emplace_back(name, tensor_text(tensor));
  for (const auto& [name, tensor] : test.grad_outputs) {
    rows.emplace_back(gradient_name(name), tensor_text(tensor));
  }
  const auto add_placement = [&](const Placement& placement, auto name_of) {
    for (const auto& [name, layout] : placement.layouts) {
      rows.emplace_back(name_of(name), "written with" + layout_text(layout));
    }
    for (const auto& [name, on] : placement.aliases) {
      rows.emplace_back(name_of(name), "in the buffer of " + name_of(on));
    }
  };
  add_placement(test.outputs, [](const std::string& name) { return name; });
  add_placement(test.grads, gradient_name);
  if (test.schedule) rows.emplace_back("schedule", schedule_text(*test.schedule));
  if (!test.device.empty()) rows.emplace_back("device", test.device);
  if (const auto& [calls, from_graph, earlier_inputs] = test.sequence; calls > 1) {
    rows.emplace_back("calls", fmt::format("{}{}", calls, from_graph ? ", from a graph" : ""));
    for (const auto& [name, tensor] : earlier_inputs)
      rows.emplace_back("earlier " + name, tensor_text(tensor));
  }

  std::string text;
  std::vector<std::string> attrs;
  for (const Attr& attr : test.attrs.all()) attrs.push_back(attr_text(attr));
  if (!attrs.empty()) text = fmt::format("  {}\n", fmt::join(attrs, ", "));
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  for (const auto& [name, row] : rows) text += fmt::format("  {:{}}  {}\n", name, width, row);
  if (test.earlier.size() == 1) text = "  first:\n" + to_text(test.earlier[0]) + "  then:\n" + text;
  if (test.earlier.size() > 1)
    text = fmt::format("  after {} earlier cases:\n{}", test.earlier.size(), text);
  return text;
}

}  // namespace wf
