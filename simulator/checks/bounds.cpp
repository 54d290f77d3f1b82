#include "simulator/checks/bounds.hpp"

#include <fmt/core.h>

#include "simulator/exec/grid.hpp"

namespace wf::sim {
namespace {

using addresses::Window;

std::string name_of(const Target& target) {
  if (target.region->kind != MemoryKind::local) return target.region->describe();
  return fmt::format("a local array ({} bytes)", target.size);
}

std::string stray_address(std::uint64_t address) {
  constexpr std::uint64_t near_null = std::uint64_t{1} << 20;
  if (address < near_null) return fmt::format("at {:#x}, through a null pointer", address);
  switch (addresses::window_of(address)) {
    case Window::host: return fmt::format("at {:#x}, which is not device memory", address);
    case Window::shared:
      return fmt::format("at shared address {:#x}, far outside every shared array",
                         static_cast<std::uint32_t>(address));
    case Window::local: return "in the local memory of a function that is not running";
    default: return fmt::format("at {:#x}, far outside every allocation", address);
  }
}

std::string problem(const Access& access, std::uint64_t address, const Target& target) {
  if (target.region == nullptr) return stray_address(address);
  const std::string where =
      fmt::format("at byte {} of {}", static_cast<std::int64_t>(target.offset), name_of(target));
  if (target.region->is_freed) return where + ", which has been freed";
  if (static_cast<std::int64_t>(target.offset) < 0) return where + " is before its start";
  if (!target.holds(access.bytes())) {
    return where + (target.offset < target.size ? " runs past its end" : " is past its end");
  }
  if (!is_load(access.kind) && target.region->is_read_only()) return where + ", which is read-only";
  return where + ", which is not in a state space that the instruction can reach";
}

}  // namespace

void report_bad_address(Warp& warp, const Op& op, const Access& access, unsigned lane,
                        std::uint64_t address, const Target& target) {
  Findings& findings = warp.grid->findings;
  if (findings.is_suppressed(FaultKind::out_of_bounds, *warp.place(op))) return;
  findings.raise(warp.fault(FaultKind::out_of_bounds, op, lane,
                            fmt::format("{}-byte {} {}", access.bytes(), noun_for(access.kind),
                                        problem(access, address, target))));
}

void report_misaligned(Warp& warp, const Op& op, const Access& access, unsigned lane,
                       std::uint64_t address, const Target& target) {
  Findings& findings = warp.grid->findings;
  if (findings.is_suppressed(FaultKind::misaligned, *warp.place(op))) return;
  findings.raise(warp.fault(
      FaultKind::misaligned, op, lane,
      fmt::format("{}-byte {} at byte {} of {} is aligned to only {}", access.bytes(),
                  noun_for(access.kind), target.offset, name_of(target), address & -address)));
}

}  // namespace wf::sim
