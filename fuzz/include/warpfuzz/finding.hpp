// What went wrong in one case. Text, JSON, HTML and every other report come from this record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpfuzz/kind.hpp"

namespace wf {

struct SourceLine {
  std::string file;
  int line = 0;  ///< 0 where none is known.

  bool operator==(const SourceLine&) const = default;
};

/// One element that is not what it should be.
struct Difference {
  std::int64_t index = 0;  ///< In logical row-major order.
  double got = 0;
  double want = 0;
  double bound = 0;
};

struct Finding {
  /// Equal for two findings that are the same bug: the target, variant and kind, with the tensor
  /// for a wrong result and the source line for a fault.
  [[nodiscard]] std::string signature() const;

  Kind kind = Kind::output_mismatch;
  /// What happened, in one line or a few, complete without the other fields.
  std::string message;
  std::string target;
  std::string variant;
  std::string device = "simulator";

  /// The fault's line. For a wrong result, the line that made its NaN or inf, or else stored it.
  SourceLine place;
  SourceLine other_place;  ///< The other side of a race.

  std::string tensor;                   ///< The output ("y") or gradient ("dx") that is wrong.
  std::vector<Difference> differences;  ///< The worst first, and at most 32.
  std::vector<std::int64_t> shape;      ///< Of the tensor that `differences` index.

  std::string case_path;
  std::string case_text;  ///< The case as people read it, a tensor a line.
  std::string replay;     ///< A shell command that shows the finding again.
  std::optional<double> seconds_to_find;
  std::optional<std::int64_t> cases_to_find;
  std::int64_t duplicates = 0;
  std::optional<bool> reproduced_on_gpu;
};

/// The report for a terminal, ending in a newline.
std::string to_text(const Finding& finding);

}  // namespace wf
