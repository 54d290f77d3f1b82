// One test case, complete in itself: replaying it never needs the generator that made it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "warpfuzz/attrs.hpp"
#include "warpfuzz/expect.hpp"
#include "warpfuzz/pattern.hpp"
#include "warpfuzz/schedule.hpp"
#include "warpfuzz/tensor.hpp"

namespace wf {

/// A generator's choices, a byte each.
using Choices = std::vector<std::uint8_t>;

enum class Gradient : std::uint8_t { optional, required };

/// Marks an input whose gradient backward must write. Any other floating input's gradient is
/// judged only if backward asks for it.
inline constexpr Gradient differentiable = Gradient::required;

/// Where the tensors that one pass writes are put.
struct Placement {
  /// By the name of the output or, for a gradient, of its input. The default is contiguous.
  std::map<std::string, Layout, std::less<>> layouts;
  /// A tensor that shares another's buffer. Forward: an output, or an equal input, on an input.
  /// Backward: an input's gradient on an output's incoming gradient.
  std::map<std::string, std::string, std::less<>> aliases;

  bool operator==(const Placement&) const = default;
};

/// Calls of forward, one after another, of which the last is judged. They share their workspaces
/// and saved tensors, while inputs and outputs start afresh in each.
struct Sequence {
  static constexpr int most_calls = 16;

  int calls = 1;
  /// After the first call, forward is captured once from `Device::stream`, and the other calls are
  /// launches of that graph.
  bool from_graph = false;
  /// Other values for some floating inputs, in all calls but the last.
  Tensors earlier_inputs;

  bool operator==(const Sequence&) const = default;
};

struct Case {
  /// Elements that the layout puts in one place all take the value of the first.
  Case& input(std::string name, Tensor tensor, Gradient gradient = Gradient::optional) &;
  Case& attr(std::string name, Attr::Value value) &;
  /// Makes `name` share the buffer of the input `on`: an in-place output, or one tensor passed
  /// twice.
  Case& alias(std::string name, std::string on) &;
  /// Makes the gradient of `input` overwrite the incoming gradient of `output`.
  Case& alias_gradient(std::string input, std::string output) &;
  Case& repeat(Sequence calls) & { return sequence = std::move(calls), *this; }

  Case&& input(std::string name, Tensor tensor, Gradient gradient = Gradient::optional) && {
    return std::move(input(std::move(name), std::move(tensor), gradient));
  }
  Case&& attr(std::string name, Attr::Value value) && {
    return std::move(attr(std::move(name), std::move(value)));
  }
  Case&& alias(std::string name, std::string on) && {
    return std::move(alias(std::move(name), std::move(on)));
  }
  Case&& alias_gradient(std::string input, std::string output) && {
    return std::move(alias_gradient(std::move(input), std::move(output)));
  }
  Case&& repeat(Sequence calls) && { return std::move(repeat(std::move(calls))); }

  /// The number of elements in all inputs. A giant counts as 2^20, which is nearer to its cost.
  [[nodiscard]] std::int64_t input_elements() const;
  /// Whether both give a kernel the same work: names, notes, choices and `expect` aside.
  [[nodiscard]] bool same_work(const Case& other) const;

  std::string target;
  std::string variant;
  std::string note;
  Attrs attrs;
  Tensors inputs;
  std::vector<std::string> required_gradients;
  /// Backward runs only if there are some. A generator may leave them, and the placements, to the
  /// harness, which draws them once the reference has fixed the outputs' shapes.
  Tensors grad_outputs;
  Placement outputs;
  Placement grads;
  /// How the simulator settles what CUDA leaves open. Without one, `schedule_of` says.
  std::optional<sim::Schedule> schedule;
  /// The device that the simulator presents, as in "h100,sms=4", unless the user names one.
  std::string device;
  std::optional<Expect> expect;
  Choices choices;
  /// Patterns that some of the tensors are close to. They only make the case's file shorter.
  std::vector<Pattern> patterns;
  /// Cases that run before this one in a fresh process, for a failure that needs what they leave
  /// in static variables or on the device. They have no earlier cases of their own.
  std::vector<Case> earlier;
  Sequence sequence;
};

/// The case's own schedule, or else one with no switch on, whose seed comes from the inputs.
sim::Schedule schedule_of(const Case& test);

}  // namespace wf
