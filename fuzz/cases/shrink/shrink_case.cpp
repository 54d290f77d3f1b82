#include "fuzz/cases/shrink/shrink_case.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/giants.hpp"
#include "fuzz/cases/case/layout.hpp"
#include "fuzz/cases/shrink/slice.hpp"

namespace wf {
namespace {

struct Axis {
  std::size_t input;
  int axis;
};

/// The indices [first, first + count) of axes that are `extent` long.
struct Cut {
  std::int64_t extent;
  std::int64_t first;
  std::int64_t count;
};

/// What a cut does to integer inputs that may point into the axis.
enum class Repair : std::uint8_t { none, indices, offsets };

bool is_sorted_vector(const Tensor& tensor) {
  if (is_floating(tensor.dtype()) || tensor.rank() != 1) return false;
  for (std::int64_t i = 1; i < tensor.size(); ++i) {
    if (tensor.integer(i) < tensor.integer(i - 1)) return false;
  }
  return tensor.size() > 0 && tensor.integer(0) == 0;
}

/// Axes of one extent may be tied to each other, and to offsets that are one longer. Each group is
/// a guess at which are.
std::vector<std::vector<Axis>> groups_of(const Case& test, std::int64_t extent) {
  std::vector<Axis> axes;
  for (std::size_t input = 0; input < test.inputs.size(); ++input) {
    const Tensor& tensor = test.inputs[input].tensor;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      const std::int64_t length = tensor.shape()[axis];
      if (length == extent || (length == extent + 1 && is_sorted_vector(tensor))) {
        axes.push_back({input, axis});
      }
    }
  }
  std::vector<std::vector<Axis>> groups{axes};
  constexpr std::size_t all_subsets_up_to = 4;
  if (axes.size() <= all_subsets_up_to) {
    for (unsigned subset = 1; subset + 1 < 1U << axes.size(); ++subset) {
      auto& group = groups.emplace_back();
      for (std::size_t i = 0; i < axes.size(); ++i) {
        if ((subset >> i & 1) != 0) group.push_back(axes[i]);
      }
    }
    return groups;
  }
  std::set<int> numbers;
  for (const Axis& axis : axes) numbers.insert(axis.axis);
  for (const int number : numbers) {
    std::erase_if(groups.emplace_back(axes), [&](const Axis& axis) { return axis.axis != number; });
  }
  for (const Axis& axis : axes) groups.push_back({axis});
  return groups;
}

/// Whether it changed anything.
bool repair(Tensor& tensor, const Cut& cut, Repair how, bool was_cut) {
  if (is_floating(tensor.dtype()) || was_cut) return false;
  if (how == Repair::offsets && !is_sorted_vector(tensor)) return false;
  const std::int64_t most = cut.extent - cut.count - (how == Repair::indices ? 1 : 0);
  Tensor repaired = tensor;
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const std::int64_t value = tensor.integer(i);
    if (value > most + cut.count) return false;
    if (value < cut.first) continue;
    repaired.set_integer(
        i, std::max<std::int64_t>(std::min(std::max(value - cut.count, cut.first), most), 0));
  }
  return std::exchange(tensor, repaired) != repaired;
}

/// Lower is simpler: 0, 1, whole numbers by size, other numbers, and then inf and NaN.
double complexity(double value) {
  if (value == 0) return std::signbit(value) ? 0.5 : 0;
  if (!std::isfinite(value)) return 1e300;
  return value == std::round(value) ? std::min(std::abs(value), 1e100) + (value < 0 ? 0.5 : 0)
                                    : 1e200;
}

class Shrinker {
 public:
  Shrinker(Case start, const TryCase& attempt, const std::function<bool()>& out_of_time)
      : best_(std::move(start)), attempt_(attempt), out_of_time_(out_of_time) {
    best_.expect.reset();
    best_.choices.clear();
  }

  Case run() && {
    // A case with no schedule would get another with each edit.
    best_.schedule = schedule_of(best_);
    while (drop_parts() || (!giants::any_in(best_.inputs) && simplify_tensors())) {
    }
    improve([](Case& test) { return test.schedule.reset(), true; });
    return std::move(best_);
  }

 private:
  /// `edit` must make the case simpler, or say that it found nothing to do.
  template <class Edit>
  bool improve(Edit edit) {
    if (out_of_time_()) return false;
    Case candidate = best_;
    if (!edit(candidate) || candidate.same_work(best_)) return false;
    auto result = attempt_(candidate);
    if (result) best_ = std::move(*result);
    return result.has_value();
  }

  /// The later inputs of a numbered series, such as x0, x1, x2, move up.
  static void drop_input(Case& test, std::size_t index) {
    const auto stem = [](const std::string& name) {
      return name.substr(0, name.find_last_not_of("0123456789") + 1);
    };
    auto& inputs = test.inputs;
    for (; index + 1 < inputs.size() && stem(inputs[index + 1].name) == stem(inputs[index].name);
         ++index) {
      inputs[index].tensor = inputs[index + 1].tensor;
    }
    std::erase(test.required_gradients, inputs[index].name);
    test.grads.layouts.erase(inputs[index].name);
    inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(index));
  }

  bool drop_parts() {
    bool improved =
        improve([](Case& test) { return test.grad_outputs.clear(), test.grads = {}, true; });
    improved |= improve([](Case& test) { return test.outputs.layouts.clear(), true; });
    improved |= improve([](Case& test) { return test.grads.layouts.clear(), true; });
    improved |= improve([](Case& test) { return test.device.clear(), true; });
    improved |= improve([](Case& test) { return test.sequence = {}, true; });
    improved |= improve([](Case& test) { return --test.sequence.calls > 1; });
    improved |= improve([](Case& test) { return test.sequence.from_graph = false, true; });
    improved |= improve([](Case& test) { return test.sequence.earlier_inputs.clear(), true; });
    for (const sim::ScheduleSwitch& each : sim::schedule_switches) {
      improved |= improve([&](Case& test) { return (*test.schedule).*each.member = false, true; });
    }
    for (std::size_t i = best_.inputs.size(); i-- > 0;) {
      improved |= improve([&](Case& test) { return drop_input(test, i), true; });
    }
    for (Tensors Case::* tensors : {&Case::inputs, &Case::grad_outputs}) {
      for (std::size_t i = 0; i < (best_.*tensors).size(); ++i) {
        improved |=
            improve([&](Case& test) { return (test.*tensors)[i].tensor.set_layout({}), true; });
      }
    }
    return improved;
  }

  static bool apply(Case& test, const std::vector<Axis>& group, const Cut& cut, Repair how,
                    bool cut_gradients) {
    for (const auto [input, axis] : group) {
      Tensor& tensor = test.inputs[input].tensor;
      const std::int64_t past_first_offset = tensor.shape()[axis] - cut.extent;
      tensor = without_range(tensor, axis, cut.first + past_first_offset, cut.count);
    }
    bool repaired = how == Repair::none;
    for (std::size_t i = 0; i < test.inputs.size() && how != Repair::none; ++i) {
      repaired |=
          repair(test.inputs[i].tensor, cut, how, std::ranges::count(group, i, &Axis::input) != 0);
    }
    bool gradient_cut = !cut_gradients;
    for (auto& [name, tensor] : test.grad_outputs) {
      const auto axis = std::ranges::find(tensor.shape(), cut.extent) - tensor.shape().begin();
      if (!cut_gradients || axis == tensor.rank()) continue;
      const int same = group.front().axis;
      const bool prefer_same = same < tensor.rank() && tensor.shape()[same] == cut.extent;
      tensor =
          without_range(tensor, prefer_same ? same : static_cast<int>(axis), cut.first, cut.count);
      gradient_cut = true;
    }
    return repaired && gradient_cut;
  }

  bool try_cut(const Cut& cut) {
    for (const auto& group : groups_of(best_, cut.extent)) {
      for (const Repair how : {Repair::none, Repair::indices, Repair::offsets}) {
        for (const bool cut_gradients : {true, false}) {
          if (improve([&](Case& test) { return apply(test, group, cut, how, cut_gradients); })) {
            return true;
          }
        }
      }
    }
    return false;
  }

  /// Big pieces of any axis before small ones. The first success changes the extents, so it ends
  /// the pass.
  bool cut_axes() {
    std::set<std::int64_t, std::greater<>> extents;
    for (const auto& [name, tensor] : best_.inputs)
      extents.insert(tensor.shape().begin(), tensor.shape().end());
    extents.erase(0);
    for (std::int64_t pieces = 1; !extents.empty() && pieces < 2 * *extents.begin(); pieces *= 2) {
      for (const std::int64_t extent : extents) {
        if (pieces >= 2 * extent) continue;
        const std::int64_t count = (extent + pieces - 1) / pieces;
        // Of many pieces, only those at the ends are worth a run each.
        for (std::int64_t end = extent, piece = 0; end > 0; end -= count, ++piece) {
          if (piece >= 8 && end > 8 * count) continue;
          const std::int64_t first = std::max<std::int64_t>(end - count, 0);
          if (try_cut({extent, first, end - first})) return true;
        }
      }
    }
    return false;
  }

  /// Simplifies a range as a whole, or else each half of it.
  bool simplify_range(Tensors Case::* tensors, std::size_t index, std::int64_t first,
                      std::int64_t end) {
    if (first == end || out_of_time_()) return false;
    bool simplifiable = false;
    using Simplify = double (*)(double);
    for (const Simplify simplify :
         std::initializer_list<Simplify>{[](double) { return 0.0; }, [](double) { return 1.0; },
                                         [](double value) { return std::round(value); }}) {
      bool any = false;
      const bool improved = improve([&](Case& test) {
        Tensor& tensor = (test.*tensors)[index].tensor;
        for (std::int64_t i = first; i < end; ++i) {
          const double simpler = simplify(tensor.value(i));
          if (complexity(simpler) >= complexity(tensor.value(i))) continue;
          tensor.set_value(i, simpler);
          any = true;
        }
        make_consistent(tensor);
        return any;
      });
      if (improved) return true;
      if (!any && !simplifiable) return false;
      simplifiable = true;
    }
    if (end - first == 1) return false;
    const std::int64_t middle = first + (end - first) / 2;
    const bool left = simplify_range(tensors, index, first, middle);
    return simplify_range(tensors, index, middle, end) || left;
  }

  bool simplify_values(Tensors Case::* tensors) {
    bool improved = false;
    for (std::size_t i = 0; i < (best_.*tensors).size(); ++i) {
      improved |= simplify_range(tensors, i, 0, (best_.*tensors)[i].tensor.size());
    }
    return improved;
  }

  bool simplify_tensors() {
    return cut_axes() || simplify_values(&Case::inputs) || simplify_values(&Case::grad_outputs);
  }

  Case best_;
  const TryCase& attempt_;
  const std::function<bool()>& out_of_time_;
};

}  // namespace

Case shrink_case(Case start, const TryCase& attempt, const std::function<bool()>& out_of_time) {
  return Shrinker(std::move(start), attempt, out_of_time).run();
}

}  // namespace wf
