#include "fuzz/protocol/line_coverage.hpp"

#include <algorithm>

namespace wf {

LineCoverage LineCoverage::of(sim::Simulator* simulator) {
  LineCoverage coverage;
  if (simulator == nullptr) return coverage;
  for (const auto& [place, hits] : simulator->line_coverage()) {
    coverage.hits[place.file][place.line] += static_cast<std::int64_t>(hits);
  }
  return coverage;
}

LineCoverage& LineCoverage::operator+=(const LineCoverage& other) {
  for (const auto& [file, lines] : other.hits) {
    for (const auto [line, count] : lines) hits[file][line] += count;
  }
  return *this;
}

std::int64_t LineCoverage::total() const {
  std::int64_t count = 0;
  for (const auto& [file, lines] : hits) count += std::ssize(lines);
  return count;
}

std::int64_t LineCoverage::reached() const {
  std::int64_t count = 0;
  for (const auto& [file, lines] : hits) {
    count += std::ranges::count_if(lines, [](const auto& line) { return line.second > 0; });
  }
  return count;
}

Json to_json(const LineCoverage& coverage) {
  Json::Object files;
  for (const auto& [file, lines] : coverage.hits) {
    Json::Array flat;
    for (const auto [line, count] : lines) flat.insert(flat.end(), {line, count});
    files.emplace_back(file, std::move(flat));
  }
  return files;
}

LineCoverage line_coverage_from_json(const Json& json) {
  LineCoverage coverage;
  for (const auto& [file, flat] : json.members()) {
    const Json::Array& numbers = flat.items();
    for (std::size_t i = 0; i + 1 < numbers.size(); i += 2) {
      coverage.hits[file][static_cast<int>(numbers[i].integer())] = numbers[i + 1].integer();
    }
  }
  return coverage;
}

}  // namespace wf
