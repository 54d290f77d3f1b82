// Runs a large launch's blocks on several threads.
//
// Each thread runs its share as a launch of its own, with its own checks, and stores into its own
// copies of memory. If no thread has found anything, and none has written a byte that another has
// touched, then no order of the blocks could have given anything else, and the stores are copied
// back, and the `ReductionLog`s applied. Otherwise nothing has changed, and the launch is left to
// one thread.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "simulator/engine/executor.hpp"

namespace wf::sim {

class Team {
 public:
  /// Runs launches in the place of `grid`'s executor, whose findings are `findings`.
  Team(Grid& grid, Findings& findings);
  ~Team();

  void configure(const Settings& settings);
  /// Returns whether it has run the launch, whose arguments have been copied.
  bool run(const Launch& launch);
  /// After any launch, which tells what the kernel's next will cost.
  void learn(const Launch& launch, std::uint64_t steps);

  /// Of the last launch that it has run, as `Machine::footprint`.
  [[nodiscard]] std::span<const Touched> footprint() const { return footprint_; }

 private:
  struct Deal;
  struct Member;
  using Members = std::span<const std::unique_ptr<Member>>;
  struct Experience {
    bool needs_one_thread = false;
    std::uint64_t steps_of_warp = 0;
  };

  Experience& experience_of(Kernel& kernel);
  [[nodiscard]] bool suits(const Launch& launch);
  /// Returns whether their results hold. If so, memory has them.
  bool run_shares(Members members, const Launch& launch, const Deal& deal);
  void account_for(Members members);

  Grid& grid_;
  Findings& findings_;
  Settings settings_;
  std::vector<std::unique_ptr<Member>> members_;
  std::unordered_map<const Kernel*, Experience> experience_;
  std::uint64_t generation_ = 0;  ///< The program's, which those kernels are of.
  std::vector<Touched> footprint_;
};

}  // namespace wf::sim
