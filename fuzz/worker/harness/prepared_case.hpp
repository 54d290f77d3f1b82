// A case together with what the reference makes of it. Nothing here touches a device.
#pragma once

#include <memory>
#include <span>

#include "core/giants.hpp"
#include "fuzz/cases/draw/steering.hpp"
#include "oracle/expectation.hpp"
#include "oracle/periodic.hpp"
#include "warpfuzz/target.hpp"

namespace wf {

/// One object serves case after case. Its calls throw BadCase and Discarded.
class PreparedCase {
 public:
  PreparedCase(const Target& target, const Variant& variant, Sampling sampling = Sampling::edges);

  /// What a generated case may choose from, as `Simulator::devices` gives it. At first, nothing.
  std::vector<std::string> devices;
  /// That of the last generated case that was not a large one.
  Steering steering;

  /// Runs the generator and the reference, and draws the incoming gradients and the layouts of the
  /// results. A case with more than `max_input_elements` is discarded before the reference runs.
  void generate(std::span<const std::uint8_t> choices, std::int64_t max_input_elements = INT64_MAX);

  /// Takes a case from outside. With `refit`, incoming gradients are cut or padded to the outputs'
  /// shapes, and layouts that no longer fit are dropped.
  void load(Case test, bool refit = false);

  [[nodiscard]] const Case& test() const { return test_; }
  /// Not const, since a check of the kernel's outputs changes what is expected of them.
  [[nodiscard]] Expectation& oracle() const { return *oracle_; }
  [[nodiscard]] const Variant& variant() const { return variant_; }
  [[nodiscard]] bool is_generated() const { return generated_; }
  [[nodiscard]] bool has_backward() const {
    return variant_.backward != nullptr && !oracle_->rejection() && !test_.grad_outputs.empty();
  }
  /// Whether an extent was stretched, to a giant or not.
  [[nodiscard]] bool is_large() const { return is_giant() || StretchChoices::of(test_.choices); }
  [[nodiscard]] bool is_giant() const { return giants::any_in(test_.inputs); }
  /// For a giant case.
  [[nodiscard]] const PeriodicResults& periodic_results() const { return periodic_results_; }
  /// The elements of its largest input or output.
  [[nodiscard]] std::int64_t largest_size() const;

 private:
  /// Draws the schedule, the device, and what the generator does.
  void draw_case(Draw& draw);
  void generate_from(Draw& draw, std::int64_t max_input_elements);
  void generate_large(StretchChoices first, std::span<const std::uint8_t> rest,
                      std::int64_t max_input_elements);
  void expect_outputs(bool gradients);
  void expect_gradients();
  void draw_results(Draw& draw, const Values& incoming);
  void refit_results();
  void check_placements() const;
  void check_sequence() const;

  const Target& target_;
  const Variant& variant_;
  Sampling sampling_;
  Case test_;
  std::shared_ptr<Expectation> oracle_;
  PeriodicResults periodic_results_;
  bool generated_ = false;
};

}  // namespace wf
