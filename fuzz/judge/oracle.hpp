// Runs a target's reference on a case, and judges a kernel's results against it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuzz/case.hpp"
#include "warpfuzz/finding.hpp"
#include "warpfuzz/host.hpp"

namespace wf {

/// How strictly elements were judged. `loose` and `unjudged` are disjoint parts of `elements`.
struct Tally {
  std::int64_t elements = 0;
  std::int64_t loose = 0;
  std::int64_t unjudged = 0;
};

struct DeclaredOutput {
  std::string name;
  DType dtype = float32;
  Shape shape;
};

/// One object serves case after case, and keeps its storage. The findings that it returns have a
/// kind, a message, a tensor and differences. It throws BadCase for a case that does not fit the
/// reference.
class Oracle {
 public:
  Oracle();
  ~Oracle();

  /// Runs the reference. `gradients` says whether `backward` may follow. The case's attrs and
  /// inputs must stay as they are, and where they are, until the next call.
  void forward(void (*reference)(Host&), const Case& test, bool gradients);
  /// Why the reference refused the case, if it did.
  [[nodiscard]] const std::optional<std::string>& rejection() const;
  /// In the order of declaration. A refused case may have some too.
  [[nodiscard]] const std::vector<DeclaredOutput>& outputs() const;
  /// The inputs that the reference never asked for: misspelt ones, unless it refused the case
  /// first.
  [[nodiscard]] std::vector<std::string> unread_inputs() const;

  /// Derives the gradient of every floating input. An output that is not named has gradient zero.
  void backward(const Tensors& grad_outputs);

  std::optional<Finding> judge_output(std::string_view name, const Tensor& got, Tally& tally) const;
  std::optional<Finding> judge_gradient(std::string_view input, const Tensor& got,
                                        Tally& tally) const;
  /// Judges the reference itself: its refusal, shapes, unrounded outputs and gradients.
  [[nodiscard]] std::optional<Finding> judge_reference(const Expect& expect) const;

  /// The reference's unrounded values and the allowance around each, as float64 tensors. An
  /// allowance is NaN where the element is not judged.
  struct Bounds {
    enum Rule : std::uint8_t { within, within_or_nan, same_bits };

    Tensor values;
    Tensor allowances;
    Tensor rules;  ///< uint8.
    Tensor bits;   ///< uint64: all that passes under `same_bits`.
  };
  [[nodiscard]] Bounds output_bounds(std::string_view name) const;
  [[nodiscard]] Bounds gradient_bounds(std::string_view input) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wf
