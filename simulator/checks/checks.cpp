#include "simulator/checks/checks.hpp"

namespace wf::sim {

std::vector<MakeObserver>& registered_checks() {
  // Never destroyed: a program may make its first call from a static's destructor.
  static auto& makers = *new std::vector<MakeObserver>;
  return makers;
}

Checks::Checks(Findings& findings, Origins& origins)
    : findings(findings), origins(origins), races_(findings) {
  for (const MakeObserver make : registered_checks())
    add(*registered_.emplace_back(make(findings)));
}

void Checks::begin_launch(const LaunchEvent& launch) {
  findings.begin_launch();
  races_.begin_launch(launch);
  footprint_.begin_launch(launch.wants_footprint);
  watching_.clear();
  for (Observer* observer : observers_) {
    if (observer->begin_launch(launch)) watching_.push_back(observer);
  }
  overlapped_ = findings.checks() ? launch.overlapped : std::span<const Touched>{};
  overlapped_kernel_ = launch.overlapped_kernel;
  needs_lanes_ = !watching_.empty();
  checks_only_races_ = findings.checks() && !launch.is_rerun && !launch.wants_footprint;
}

bool Checks::is_followed(const Region& region) const {
  return races_.loads.is_rerun() && races_.loads.has_past_load_of(region);
}

void Checks::end_launch(std::span<Region* const> regions, const Region* hidden) {
  footprint_.end_launch(regions, hidden);
  races_.end_launch();
  for (Observer* observer : observers_) observer->end_launch(footprint());
}

bool Checks::undo() {
  if (races_.pool.undo.is_complete()) {
    races_.pool.undo.restore();
    return true;
  }
  for (Fault fault : races_.loads.past_faults()) {
    fault.message += "\n  the launch is too large to tell whether the loaded value is used";
    findings.report(std::move(fault));
  }
  return false;
}

RacingBytes Checks::access(const LaneAccess& event, Record stamp) {
  Region& region = event.region;
  for (Observer* observer : watching_) observer->access(event);
  if (!overlapped_.empty()) check_overlap(event);
  if (footprint_.is_wanted() && region.is_global()) {
    footprint_.add(region, how_of(event.access.kind, region), event.offset, event.bytes);
  }
  if (!region.can_race() || !findings.checks()) return {};
  return races_.check(event, stamp + static_cast<Record>(event.lane));
}

void Checks::release_barrier(unsigned barrier, LaneMask waiting, bool are_all) {
  races_.release_barrier(barrier, waiting, are_all);
  if (!are_all) return;
  for (Observer* observer : watching_) observer->block_barrier(races_.order.running().actor.block);
}

}  // namespace wf::sim
