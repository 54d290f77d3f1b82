// Asking a fuzz program about one case.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>

#include "fuzz/protocol/outcome.hpp"
#include "warpfuzz/case.hpp"

namespace wf {

struct CaseRequest {
  /// Choices to generate from, a case, or the path of a case file.
  std::variant<Choices, Case, std::filesystem::path> source;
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
};

struct CaseAnswer {
  Outcome outcome;
  /// As the generator made them; empty if the case has no usable ones.
  Choices choices;
  std::int64_t input_elements = 0;
  std::optional<Case> test;
  /// The program can run nothing more.
  bool context_lost = false;
};

Json to_json(const CaseRequest& request);
CaseRequest case_request_from_json(const Json& json);
Json to_json(const CaseAnswer& answer);
CaseAnswer case_answer_from_json(const Json& json);

}  // namespace wf
