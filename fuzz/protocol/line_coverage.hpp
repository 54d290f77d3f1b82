// Which source lines ran.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "fuzz/io/json.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf {

struct LineCoverage {
  /// The device lines of this process. Empty without a simulator.
  static LineCoverage of(sim::Simulator* simulator);

  LineCoverage& operator+=(const LineCoverage& other);
  [[nodiscard]] std::int64_t total() const;
  [[nodiscard]] std::int64_t reached() const;

  /// By file and line, for every line that has code.
  std::map<std::string, std::map<int, std::int64_t>> hits;
};

/// An object of files, each a flat list of line, hits, line, hits...
Json to_json(const LineCoverage& coverage);
LineCoverage line_coverage_from_json(const Json& json);

}  // namespace wf
