// Faulty launchers, each with the signature of the correct one that it stands in for.
#pragma once

#include "kernels/cross_entropy.hpp"

namespace wf::kernels::known_bugs {

decltype(cross_entropy_backward) cross_entropy_stride_ignored;

}  // namespace wf::kernels::known_bugs
