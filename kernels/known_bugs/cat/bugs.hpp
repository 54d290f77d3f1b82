// Faulty twins of cat's launcher.
#pragma once

#include "kernels/cat.hpp"

namespace wf::kernels::known_bugs {

decltype(cat_forward) cat_half_missing, cat_inf_sign;

}  // namespace wf::kernels::known_bugs
