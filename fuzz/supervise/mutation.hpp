// Measures a target's strength: how many small breaks of its kernels it notices.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "fuzz/supervise/subject.hpp"

namespace wf {

struct Survivor {
  SourceLine place;
  std::string change;
  bool reached = false;
};

struct MutationScore {
  /// All that the kernels have, of which `total` were tried.
  std::int64_t available = 0;
  std::int64_t total = 0;
  std::int64_t killed = 0;
  std::int64_t cases = 0;
  std::vector<Survivor> survivors;
};

/// Tries mutants in a seeded random order for `seconds`. Each meets the cases of `corpus` that
/// reach it, and then variations of those. One that no case reaches survives.
MutationScore score_mutants(const Subject& subject,
                            const std::vector<std::filesystem::path>& corpus, std::uint64_t seed,
                            double seconds);

}  // namespace wf
