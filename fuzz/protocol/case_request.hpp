// Asking a fuzz program about one case.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fuzz/protocol/outcome.hpp"
#include "warpfuzz/case.hpp"

namespace wf {

/// Choices to generate from, a case, or the path of a case file.
using CaseSource = std::variant<Choices, Case, std::filesystem::path>;

struct CaseAnswer {
  /// Of the case, or of the first of its earlier cases that did not pass.
  Outcome outcome;
  /// As the generator made them; empty if the case has no usable ones.
  Choices choices;
  std::int64_t input_elements = 0;
  std::optional<Case> test;
  /// A 1 for each mutant that the case reached, and a 0 for the others.
  std::string reached;
  /// With that, the extent that each `Steer::draw` gave, or -1 for what is none.
  std::vector<std::int64_t> extents;
  /// The program can run nothing more.
  bool context_lost = false;
  /// Nothing was run, since this process has run a case before.
  bool needs_fresh_process = false;
};

/// Whether a case may run in a process that has run others, and whose static variables show it.
enum class Isolation : std::uint8_t {
  as_needed,  ///< A case that has earlier cases gets a fresh process.
  always,
  never,
};

struct CaseRequest {
  static constexpr std::string_view op = "case";
  using Answer = CaseAnswer;

  CaseSource source;
  std::string variant;
  /// Without it, only the generator and the reference run.
  bool run = true;
  bool return_case = false;
  /// Find out whether a given case's choices still regenerate it. Otherwise they are dropped.
  bool check_choices = false;
  /// See PreparedCase.
  bool refit = false;
  std::int64_t max_input_elements = INT64_MAX;
  /// CPU seconds after which host code counts as hung.
  std::optional<double> patience;
  /// These run first, and then the case's own earlier cases.
  std::vector<CaseSource> earlier;
  Isolation isolation = Isolation::as_needed;
  /// The index of the mutant to run it on.
  std::optional<std::size_t> mutant;
  /// How many mutants `reached` is to tell of.
  std::size_t mutant_count = 0;
  /// If the case kills the program, it is to send its line coverage first.
  bool lines_at_death = false;
};

}  // namespace wf
