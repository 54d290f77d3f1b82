// Tells a fuzzer which constants a kernel compares its numbers with.
#pragma once

#include "simulator/engine/warp.hpp"

namespace wf::sim {

/// Before any op runs, for `Simulator::trace_comparisons`.
void trace_comparison(const Warp& warp, const Op& op, LaneMask lanes);

}  // namespace wf::sim
