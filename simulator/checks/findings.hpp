// The faults and notes of one case.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "warpfuzz/simulator.hpp"

namespace wf::sim {

/// Thrown to end a launch. What went wrong is in `Findings`, unless it was suppressed.
struct LaunchEnded {};

class Findings {
 public:
  void configure(const Settings& settings);
  void clear();

  [[nodiscard]] bool checks() const { return checks_; }
  [[nodiscard]] bool is_suppressed(FaultKind kind, const Place& place,
                                   const Place& other = {}) const;
  /// Records `fault` unless it is suppressed or another came first. Returns `!is_suppressed`.
  bool report(Fault fault);
  /// Reports `fault` and ends the launch, or returns if it is suppressed.
  void raise(Fault fault);
  /// Reports a `fault` that the launch cannot go on from, even if it is suppressed.
  [[noreturn]] void stop(Fault fault);
  void note(std::string text);

  [[nodiscard]] const std::optional<Fault>& fault() const { return fault_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  bool checks_ = true;
  std::vector<Suppression> suppressions_;
  std::optional<Fault> fault_;
  std::vector<std::string> notes_;
};

}  // namespace wf::sim
