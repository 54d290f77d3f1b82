// Runs one saved case.
#pragma once

#include <filesystem>
#include <optional>

#include "fuzz/supervise/report.hpp"
#include "fuzz/supervise/triage.hpp"

namespace wf {

struct Replayed {
  /// Of the one case, but without its finding. Messages name the file.
  Report report;
  /// Attached to the file.
  std::optional<Failure> failure;
  /// Empty unless they regenerate the case.
  Choices choices;
};

/// `path` is a case file or a libFuzzer input. Bad input is an error in the report.
Replayed replay(const Subject& subject, const std::filesystem::path& path);

/// The subject's regression cases, and then what is in its working corpus.
std::vector<std::filesystem::path> corpus_cases(const Subject& subject,
                                                const std::filesystem::path& corpus);

/// A request for the case in `path`.
CaseRequest request_for(const Subject& subject, const std::filesystem::path& path);

}  // namespace wf
