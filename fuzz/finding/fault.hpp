// The simulator's faults and suppressions in the terms that users see.
#pragma once

#include <string_view>

#include "warpfuzz/finding.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf {

/// `fault` must not be `unsupported`, which is no finding.
Finding to_finding(const sim::Fault& fault);

/// Reads KIND[:FILE[:LINE]]. Throws std::invalid_argument.
sim::Suppression parse_suppression(std::string_view text);

}  // namespace wf
