// Faulty launchers, each with the signature of the correct one that it stands in for.
#pragma once

#include "kernels/p_norm.hpp"

namespace wf::kernels::known_bugs {

decltype(p_norm_forward) norm_empty_divide;
decltype(p_norm_forward) norm_half_accumulator;
decltype(p_norm_forward) norm_partial_warp;
decltype(p_norm_backward) norm_zero_times_inf;

}  // namespace wf::kernels::known_bugs
