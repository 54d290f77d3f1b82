#include "warpfuzz/case.hpp"

#include <algorithm>

#include "fuzz/cases/case/layout.hpp"

namespace wf {

Case& Case::input(std::string name, Tensor tensor, Gradient gradient) & {
  if (find(inputs, name) != nullptr) throw BadCase("the input \"" + name + "\" is given twice");
  if (gradient == Gradient::required && is_floating(tensor.dtype())) {
    required_gradients.push_back(name);
  }
  make_consistent(tensor);
  inputs.push_back({std::move(name), std::move(tensor)});
  return *this;
}

Case& Case::attr(std::string name, Attr::Value value) & {
  attrs.set(std::move(name), std::move(value));
  return *this;
}

Case& Case::alias(std::string name, std::string on) & {
  outputs.aliases[std::move(name)] = std::move(on);
  return *this;
}

Case& Case::alias_gradient(std::string input, std::string output) & {
  grads.aliases[std::move(input)] = std::move(output);
  return *this;
}

std::int64_t Case::input_elements() const {
  std::int64_t total = 0;
  for (const auto& [name, tensor] : inputs) total += tensor.repeats() ? 1 << 20 : tensor.size();
  return total;
}

bool Case::same_work(const Case& other) const {
  return attrs == other.attrs && inputs == other.inputs && grad_outputs == other.grad_outputs &&
         outputs == other.outputs && grads == other.grads && schedule == other.schedule &&
         device == other.device && sequence == other.sequence;
}

sim::Schedule schedule_of(const Case& test) {
  if (test.schedule) return *test.schedule;
  std::uint64_t seed = 0;
  for (const auto& [name, tensor] : test.inputs) {
    for (const std::int64_t extent : tensor.shape()) seed = seed * 1000003 + extent;
    if (tensor.size() > 0) seed ^= tensor.bits(0);
  }
  return {.seed = seed};
}

}  // namespace wf
