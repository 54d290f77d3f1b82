// Faulty launchers, each with the signature of the correct one that it stands in for.
#pragma once

#include "kernels/softmax.hpp"

namespace wf::kernels::known_bugs {

decltype(softmax_forward) softmax_masked_tile;
decltype(softmax_forward) softmax_row_in_shared;
decltype(softmax_forward) softmax_scratch_reused;

}  // namespace wf::kernels::known_bugs
