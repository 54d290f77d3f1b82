// Faulty launchers, each with the signature of the correct one that it stands in for.
#pragma once

#include "kernels/rms_norm.hpp"

namespace wf::kernels::known_bugs {

decltype(rms_norm_forward) rms_norm_padding_times_zero;
decltype(rms_norm_forward) rms_norm_rows_in_grid_y;
decltype(rms_norm_forward) rms_norm_unaligned_vector;

}  // namespace wf::kernels::known_bugs
