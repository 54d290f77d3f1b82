// Targets are compiled as C++20, whose <math.h> puts std::lerp in the global namespace. Many
// kernels that were written for C++17 define a `lerp` of their own there, so this stands in front
// of it.
#pragma once

#include <cmath>

namespace std {
void warpfuzz_not_lerp();
}

#define lerp warpfuzz_not_lerp
#include_next <math.h>
#undef lerp
