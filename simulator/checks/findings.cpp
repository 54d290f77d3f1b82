#include "simulator/checks/findings.hpp"

#include <algorithm>
#include <utility>

namespace wf::sim {
namespace {

bool matches(const Place& pattern, const Place& place) {
  return place.file.ends_with(pattern.file) && (pattern.line == 0 || pattern.line == place.line);
}

bool stops_a_gpu(FaultKind kind) {
  return kind != FaultKind::uninitialized && kind != FaultKind::race && kind != FaultKind::sync &&
         kind != FaultKind::stream;
}

}  // namespace

void Findings::configure(const Settings& settings) {
  checks_ = settings.checks;
  suppressions_ = settings.suppressions;
}

void Findings::clear() {
  fault_.reset();
  notes_.clear();
}

bool Findings::is_suppressed(FaultKind kind, const Place& place, const Place& other) const {
  if (kind == FaultKind::unsupported) return false;
  if (!checks_ && !stops_a_gpu(kind)) return true;
  return std::ranges::any_of(suppressions_, [&](const Suppression& suppression) {
    return suppression.kind == kind &&
           (matches(suppression.place, place) || matches(suppression.place, other));
  });
}

bool Findings::report(Fault fault) {
  if (is_suppressed(fault.kind, fault.place, fault.other)) return false;
  if (!fault_) fault_ = std::move(fault);
  return true;
}

void Findings::raise(Fault fault) {
  if (report(std::move(fault))) throw LaunchEnded{};
}

void Findings::stop(Fault fault) {
  const std::string summary = fault.message.substr(0, fault.message.find('\n'));
  if (!report(std::move(fault))) note("a suppressed fault ended its launch early: " + summary);
  throw LaunchEnded{};
}

void Findings::note(std::string text) {
  constexpr std::size_t most_notes = 100;
  if (notes_.size() < most_notes && std::ranges::find(notes_, text) == notes_.end()) {
    notes_.push_back(std::move(text));
  }
}

}  // namespace wf::sim
