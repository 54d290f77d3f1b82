// What a reference expects of a case, and the judging of a kernel's results against it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/expected.hpp"
#include "warpfuzz/attrs.hpp"

namespace wf {

struct DeclaredOutput {
  std::string name;
  DType dtype = float32;
  Shape shape;
};

/// Each kind of reference derives from this, and says what each element must be. Judging is the
/// same for all. One object serves case after case. Its calls throw BadCase for a case that does
/// not fit the reference.
class Expectation {
 public:
  Expectation() = default;
  Expectation(const Expectation&) = delete;
  Expectation& operator=(const Expectation&) = delete;
  virtual ~Expectation() = default;

  /// Names, before `forward`, the inputs whose gradients the kernel must give.
  virtual void require_gradients(const std::vector<std::string>& /*inputs*/) {}
  /// Runs the reference. `gradients` says whether `backward` may follow. The attrs and inputs must
  /// stay as they are, and where they are, until the next call.
  void forward(const Attrs& attrs, const Tensors& inputs, bool gradients);
  /// Derives the gradient of every floating input. An output that is not named has gradient zero.
  void backward(const Tensors& grad_outputs);

  /// Why the reference refused the case, if it did.
  [[nodiscard]] virtual const std::optional<std::string>& rejection() const = 0;
  /// Whether the kernel must refuse such a case too. If not, it may do anything with it but crash
  /// or touch memory that is not its own.
  [[nodiscard]] virtual bool demands_refusal() const { return true; }
  /// In the order of declaration. A refused case may have some too.
  [[nodiscard]] virtual const std::vector<DeclaredOutput>& outputs() const = 0;
  /// Whether, for a giant case, it knows only the outputs' shapes, and perhaps not all of them.
  [[nodiscard]] virtual bool is_partial() const { return false; }
  /// The inputs that the reference never asked for: misspelt ones, unless it refused the case
  /// first.
  [[nodiscard]] virtual std::vector<std::string> unread_inputs() const { return {}; }

  /// Whether `check` must be given the kernel's outputs before any of them is judged.
  [[nodiscard]] virtual bool has_check() const { return false; }
  /// Judges the outputs as a whole. What is expected of their elements, and of the gradients, may
  /// depend on them from here on.
  virtual std::optional<Mismatch> check(const Tensors& /*results*/) { return std::nullopt; }
  /// Whether an element of an output need not be stored.
  [[nodiscard]] bool ignores(std::string_view output, std::int64_t element) const;

  std::optional<Mismatch> judge_output(std::string_view name, const Tensor& got,
                                       Tally& tally) const;
  std::optional<Mismatch> judge_gradient(std::string_view input, const Tensor& got,
                                         Tally& tally) const;
  struct Explanation {
    std::string kernel;
    std::string cause;
    std::string text;
  };
  /// What a reference can add about a wrong element, once the kernel has run a second time.
  virtual std::optional<Explanation> explain(const std::string& /*tensor*/,
                                             const Difference& /*worst*/) {
    return std::nullopt;
  }
  /// Judges the reference itself: its refusal, shapes, unrounded outputs and gradients.
  [[nodiscard]] std::optional<Mismatch> judge_reference(const Expect& expect) const;

  /// What each element must be by itself: one in an unordered range is not judged.
  [[nodiscard]] std::vector<Expected> expected_output(std::string_view name) const;
  [[nodiscard]] std::vector<Expected> expected_gradient(std::string_view input) const;

  /// The reference's unrounded values and the allowance around each, as float64 tensors. An
  /// allowance is NaN where the element is not judged, or not by itself, as in an unordered range.
  struct Bounds {
    enum Rule : std::uint8_t { within, within_or_nan, same_bits, ignored };

    Tensor values;
    Tensor allowances;
    Tensor rules;  ///< uint8.
    Tensor bits;   ///< uint64: all that passes under `same_bits`.
  };
  [[nodiscard]] Bounds output_bounds(std::string_view name) const;
  [[nodiscard]] Bounds gradient_bounds(std::string_view input) const;

 private:
  virtual void run_forward(const Attrs& attrs, const Tensors& inputs, bool gradients) = 0;
  /// `grad_outputs` fit the outputs, and last as long as the inputs.
  virtual void run_backward(const Tensors& grad_outputs) = 0;
  /// These two fill `expected` for the elements from `first` on. A big tensor is asked for piece by
  /// piece.
  virtual void expect_output(std::size_t output, std::int64_t first,
                             std::span<Expected> expected) const = 0;
  virtual void expect_gradient(std::size_t input, std::int64_t first,
                               std::span<Expected> expected) const = 0;
  /// A reference may start with allowances that are cheap and too tight. Each call widens them,
  /// until they are the true ones, and says whether it has.
  virtual bool refine() const { return false; }
  void refine_fully() const;
  /// `compare` adds every element to a Comparison. After a mismatch it does so again, if refined.
  template <class Compare>
  std::optional<Mismatch> judge(Kind kind, std::string name, const Tensor& got, Tally& tally,
                                Compare compare) const;
  /// The ranges of an output whose elements may come in any order. They do not overlap.
  [[nodiscard]] virtual std::span<const ElementRange> unordered(std::size_t /*output*/) const {
    return {};
  }
  /// Whether its values are no closer to the truth than their allowances say.
  [[nodiscard]] virtual bool is_approximate() const { return true; }

  [[nodiscard]] std::size_t output_index(std::string_view name) const;
  [[nodiscard]] std::size_t input_index(std::string_view name) const;
  [[nodiscard]] std::vector<Expected> whole_output(std::size_t output) const;
  [[nodiscard]] std::vector<Expected> whole_gradient(std::size_t input) const;

  const Tensors* inputs_ = nullptr;
  bool may_have_gradients_ = false;
  bool has_gradients_ = false;
  mutable std::vector<Expected> piece_;
};

}  // namespace wf
