// Counts what a warp's memory instruction would cost a GPU.
#pragma once

#include <array>
#include <cstdint>

#include "simulator/exec/lanes.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf::sim {

/// Adds one instruction whose `lanes` each access `bytes` at their generic address.
void count_traffic(Traffic& traffic, const std::array<std::uint64_t, warp_size>& addresses,
                   LaneMask global_lanes, LaneMask shared_lanes, unsigned bytes);

}  // namespace wf::sim
