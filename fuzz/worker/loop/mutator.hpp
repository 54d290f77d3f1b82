// Mutates choices for libFuzzer, and shares the time out among the size classes.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "fuzz/cases/draw/size_class.hpp"
#include "fuzz/cases/draw/stretch.hpp"
#include "warpfuzz/case.hpp"

namespace wf {

/// libFuzzer's own mutations insert and delete bytes, which shifts every later choice. These change
/// choices in place.
class Mutator {
 public:
  /// Even an empty case costs an interpreter much.
  explicit Mutator(bool is_interpreted = false) : least_cost_(is_interpreted ? 1e6 : 5e4) {}

  /// `buffer` holds `size` choices. Returns their new number.
  std::size_t mutate(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed);

  /// Accounts for a case that ran. Its cost is reckoned from its size and not from the clock, so
  /// that a seed repeats a run.
  void record(const Choices& made, std::int64_t input_elements, std::uint64_t steps);
  /// The same for a stretched one, which may have been discarded before it ran.
  void record_large(StretchChoices::Reach reach, bool has_run, std::uint64_t steps);

  /// Whether steered cases have had less than their share of the time.
  [[nodiscard]] bool may_steer() const;

  bool draws_large_cases = false;

 private:
  std::size_t mutate_unsteered(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed);
  /// The kind of stretched case that has had less than its share of the time, if one has.
  [[nodiscard]] std::optional<StretchChoices::Reach> due_reach(bool is_farther) const;
  [[nodiscard]] bool may_spend_on(std::size_t size_class) const;
  /// Whether it is time for a case of the last size class, whatever that has cost so far.
  [[nodiscard]] bool is_longest_due() const;

  /// In rough nanoseconds. Big classes start in debt, so that a run's first moments go to small
  /// cases.
  std::array<double, size_classes.size()> spent_{1e6, 1e6, 5e6, 2e7};
  double spent_on_millions_ = 1e8;
  double spent_on_giants_ = 3e7;
  double spent_on_steered_ = 0;
  double least_cost_;
  std::int64_t cases_ = 0;
  std::int64_t longest_cases_ = 0;  ///< Those of the last size class that were made afresh.
  std::size_t last_length_ = 64;
  std::size_t longest_ = 64;
};

}  // namespace wf
