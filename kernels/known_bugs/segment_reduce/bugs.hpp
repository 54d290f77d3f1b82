// Faulty twins of segment_reduce's launcher. Each hands what it does not cover to the correct one.
#pragma once

#include "kernels/segment_reduce.hpp"

namespace wf::kernels::known_bugs {

decltype(segment_reduce_forward) segment_none_launch, segment_max_drops_nan, segment_int32_offset;

}  // namespace wf::kernels::known_bugs
