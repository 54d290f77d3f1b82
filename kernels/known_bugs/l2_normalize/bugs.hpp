// Faulty launchers, each with the signature of the correct one that it stands in for.
#pragma once

#include "kernels/l2_normalize.hpp"

namespace wf::kernels::known_bugs {

decltype(l2_normalize_forward) normalize_zero_skipped;
decltype(l2_normalize_backward) normalize_zero_gradient;
decltype(l2_normalize_backward) normalize_gradient_in_place;

}  // namespace wf::kernels::known_bugs
