// Steers cases to the constants that launchers and kernels compare their numbers with.
//
// Now and then a case is traced. Where a comparison has seldom come out less, equal or greater,
// and its value is a number that was drawn, or a multiple of a drawn extent, that case is tried
// again with the number that should make it so.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "fuzz/cases/draw/steering.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf {

class ComparisonFeedback {
 public:
  /// Whether to trace the case that comes next.
  bool wants_trace(bool is_small);
  void observe(const sim::Comparison& comparison);
  /// After a traced case, with its choices and what they drew.
  void propose(const Choices& choices, const std::vector<Steering::Drawn>& drawn);
  /// A case has reached new code, which may have new comparisons.
  void trace_sooner() { cases_between_ = fewest_between; }
  std::optional<Choices> next_proposal();

 private:
  static constexpr int fewest_between = 32;

  struct Site {
    /// In how many traced cases its value has been less, equal and greater.
    std::array<int, 3> cases{};
    std::array<bool, 3> in_this_case{};
    int tries = 0;
    sim::Comparison last;

    /// `side` is -1, 0 or 1. One case is not enough, since its other values may hide what follows.
    [[nodiscard]] bool is_rare(int side) const { return cases.at(side + 1) < 3; }
    [[nodiscard]] bool has_rare_equality() const { return in_this_case[1] && is_rare(0); }
  };

  /// Returns whether any drawn number could take `seen` there.
  bool propose_for(const sim::Comparison& seen, int side, const Choices& choices,
                   const std::vector<Steering::Drawn>& drawn);

  std::map<std::pair<std::uintptr_t, long double>, Site> sites_;
  /// Those of this case, in an order that does not depend on their addresses.
  std::vector<Site*> pending_;
  std::deque<Choices> proposals_;
  bool has_proposed_ = false;
  int cases_between_ = fewest_between;
  int untraced_cases_ = 0;
};

}  // namespace wf
