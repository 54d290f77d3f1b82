// Faulty launchers, each with the signature of the correct one that it stands in for.
#pragma once

#include "kernels/layer_norm.hpp"

namespace wf::kernels::known_bugs {

decltype(layer_norm_forward) layer_norm_moment_difference;

}  // namespace wf::kernels::known_bugs
