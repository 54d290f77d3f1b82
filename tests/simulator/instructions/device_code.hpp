// Kernels that nvcc compiles, behind plain functions.
#pragma once

#include <vector>

namespace wf::sim::test {

using Values = std::vector<double>;

// clang-format off
enum class MathFunction {
  exp, expm1, log, log1p, sin, cos, tan, asin, atan, sinh, tanh, erf, cbrt, rsqrt, pow_1_7, fmod_3,
};
// clang-format on

/// The device library's `function` of each argument. Their number is a multiple of 32.
Values device_math(MathFunction function, bool is_double, const Values& arguments);

inline constexpr int tile_stride = 48;

/// `a * b + c` by wmma. Each matrix lies in a square of `tile_stride`, all in one layout.
struct TileProduct {
  const char* name;
  int m;
  int n;
  int k;
  Values (*run)(bool row_major, const Values& a, const Values& b, const Values& c);
};

std::vector<TileProduct> tile_products();

void device_print();

}  // namespace wf::sim::test
