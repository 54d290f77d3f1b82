// The lines of host code that reports name.
#pragma once

#include "simulator/exec/places.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf::sim {

/// The user's line that made the call which returns to `return_address`. It is known only in a
/// program with a sanitizer's runtime, whose symbolizer this asks, so it is for reports alone.
Place host_place(const void* return_address);

/// The same for a call that is still being served, and so also through libraries such as Thrust.
Place calling_place(const void* return_address);

}  // namespace wf::sim
