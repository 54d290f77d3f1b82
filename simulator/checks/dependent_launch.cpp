// The `stream` check of a programmatic dependent launch: until a thread has run
// griddepcontrol.wait, what the launch before it writes need not be there.
#include <fmt/core.h>

#include <algorithm>

#include "simulator/checks/checks.hpp"

namespace wf::sim {
namespace {

/// `footprint` is sorted by `how`, and then by address.
bool has(std::span<const Touched> footprint, Touched::How how, const LaneAccess& event) {
  const auto range = std::ranges::upper_bound(
      footprint, std::pair{how, event.address()}, {},
      [](const Touched& one) { return std::pair{one.how, one.address + one.bytes}; });
  return range != footprint.end() && range->how == how &&
         range->address < event.address() + event.bytes;
}

}  // namespace

void Checks::update_needs_lanes() {
  needs_lanes_ = !watching_.empty() || (!overlapped_.empty() && races_.order.running().waited == 0);
}

void Checks::wait_for_earlier_launch() {
  if (overlapped_.empty()) return;
  races_.begin(intern_place(), AccessKind::load, Scope::device);
  races_.order.wait_for_earlier_launch();
  update_needs_lanes();
}

void Checks::check_overlap(const LaneAccess& event) {
  // The two kernels may have flags of their own in place of the wait.
  if (!event.region.is_global() || is_strong(event.access.kind) ||
      races_.order.running_block().last_poll != 0) {
    return;
  }
  if ((!has(overlapped_, Touched::How::written, event) &&
       !has(overlapped_, Touched::How::atomic, event)) ||
      races_.order.follows_wait(event.lane) ||
      !findings.is_first(FaultKind::stream, event.context)) {
    return;
  }
  Fault fault = event.context.fault(
      FaultKind::stream, event.lane,
      fmt::format("{} of byte {} of {} comes before cudaGridDependencySynchronize, and {} may "
                  "still be writing it",
                  noun_for(event.access.kind), event.offset, event.region.describe(),
                  overlapped_kernel_));
  fault.buffer = buffer_of(&event.region);
  findings.raise(std::move(fault));
}

}  // namespace wf::sim
