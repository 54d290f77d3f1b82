#include "fuzz/finding/fault.hpp"

#include <array>

namespace wf {
namespace {

/// In the order of sim::FaultKind.
constexpr std::array fault_kinds{Kind::out_of_bounds,  Kind::misaligned,    Kind::uninitialized,
                                 Kind::race,           Kind::sync,          Kind::stream,
                                 Kind::invalid_launch, Kind::device_assert, Kind::hang};
static_assert(fault_kinds.size() == static_cast<std::size_t>(sim::FaultKind::unsupported));

}  // namespace

Finding to_finding(const sim::Fault& fault) {
  return {.kind = fault_kinds.at(static_cast<std::size_t>(fault.kind)),
          .message = fault.message,
          .place = {fault.place.file, fault.place.line},
          .other_place = {fault.other.file, fault.other.line}};
}

}  // namespace wf
