// Looks for a case that kills a mutant.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/supervisor/runs/subject.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf {

enum class Fate : std::uint8_t { killed, survived, unreached, cannot_run };

/// Runs only what fuzzing the target could run: its case files, and what its generator draws. A
/// case kills a mutant if it gives a finding with it, and none without.
class MutationSearch {
 public:
  MutationSearch(const Subject& subject, const std::vector<std::filesystem::path>& corpus,
                 std::uint64_t seed);

  [[nodiscard]] const std::vector<sim::Mutant>& mutants() const { return mutants_; }
  /// The number run on mutants so far.
  [[nodiscard]] std::int64_t cases() const { return cases_; }

  /// Cases that killed earlier mutants come first, so a search gets quicker as it goes.
  Fate try_mutant(std::size_t mutant);

 private:
  /// A case that the sound kernel passes.
  struct Probe {
    [[nodiscard]] bool is_file() const { return !std::holds_alternative<Choices>(request.source); }
    [[nodiscard]] bool can_vary() const { return choices.size() > 1; }

    CaseRequest request;
    Choices choices;
    std::vector<std::int64_t> extents;  ///< As in `CaseAnswer`.
    std::int64_t cost = 0;
    std::vector<bool> reaches;  ///< By mutant.
    int kills = 0;
    std::map<std::pair<std::string, int>, int> kills_by_line;
  };

  [[nodiscard]] bool compiles_on_call() const { return !loaders_.empty(); }
  void load_kernels();
  CaseAnswer ask(const CaseRequest& request);
  bool add_probe(CaseRequest request);
  Fate run(CaseRequest request, std::size_t mutant, std::int64_t& budget);
  void credit(Probe& killer, std::size_t mutant);
  std::vector<Probe*> probes_for(std::size_t mutant);
  Choices variation(const Probe& probe);
  Choices neighbour(const Probe& probe);
  Choices crossing(const Probe& killer, const Probe& probe);
  Fate try_variations(std::size_t mutant, std::vector<Probe*> probes);

  Server& server_;
  std::mt19937_64 random_;
  std::vector<sim::Mutant> mutants_;
  /// Where kernels are compiled as they are called, the cases that bring a process to `mutants_`.
  std::vector<CaseRequest> loaders_;
  std::deque<Probe> probes_;
  std::int64_t cases_ = 0;
};

}  // namespace wf
