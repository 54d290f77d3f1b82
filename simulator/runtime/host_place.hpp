#pragma once

#include <string>

#include "warpfuzz/simulator.hpp"

namespace wf::sim {

/// The user's line that made the call which returns to `return_address`. It is known only in a
/// program with a sanitizer's runtime, whose symbolizer this asks, so it is for reports alone.
Place host_place(const void* return_address);

/// As in " at kernel.cu:12", or nothing where no line is known.
std::string at(const Place& place);

}  // namespace wf::sim
