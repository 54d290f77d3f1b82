#include "tests/simulator/instructions/device_code.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

namespace wf::sim::test {
namespace {

struct Documented {
  MathFunction function;
  long double (*exact)(long double);
  /// From the CUDA programming guide's tables of standard functions.
  int float_ulps;
  int double_ulps;
};

const Documented documented[] = {
    {MathFunction::exp, expl, 2, 1},
    {MathFunction::expm1, expm1l, 1, 1},
    {MathFunction::log, logl, 1, 1},
    {MathFunction::log1p, log1pl, 1, 1},
    {MathFunction::sin, sinl, 2, 2},
    {MathFunction::cos, cosl, 2, 2},
    {MathFunction::tan, tanl, 4, 2},
    {MathFunction::asin, asinl, 2, 2},
    {MathFunction::atan, atanl, 2, 2},
    {MathFunction::sinh, sinhl, 3, 2},
    {MathFunction::tanh, tanhl, 2, 1},
    {MathFunction::erf, erfl, 2, 2},
    {MathFunction::cbrt, cbrtl, 1, 1},
    {MathFunction::rsqrt, [](long double x) { return 1 / sqrtl(x); }, 2, 1},
    {MathFunction::pow_1_7, [](long double x) { return powl(x, 1.7F); }, 4, 2},
    {MathFunction::fmod_3, [](long double x) { return fmodl(x, 3); }, 0, 0},
};

template <typename T>
Values arguments() {
  using Limits = std::numeric_limits<T>;
  Values values;
  for (const T edge : {T{0}, T{1}, Limits::denorm_min(), Limits::min(), Limits::max(),
                       Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {edge, -edge});
  }
  std::mt19937_64 random(1);
  while (values.size() < 4096) {
    const int range = values.size() % 4 == 0 ? Limits::max_exponent : 8;
    const int exponent = std::uniform_int_distribution(-range, range)(random);
    values.push_back(std::ldexp(std::uniform_real_distribution<T>(-1, 1)(random), exponent));
  }
  return values;
}

/// Whether at most `ulps` steps lead from `value` to the correctly rounded result.
template <typename T>
bool is_within(T value, T rounded, int ulps) {
  if (std::isnan(value) || std::isnan(rounded)) return std::isnan(value) && std::isnan(rounded);
  for (int step = 0; step < ulps; ++step) value = std::nextafter(value, rounded);
  return value == rounded;
}

template <typename T>
void check_math_library() {
  constexpr bool is_double = std::is_same_v<T, double>;
  const Values in = arguments<T>();
  for (const auto& [function, exact, float_ulps, double_ulps] : documented) {
    const Values out = device_math(function, is_double, in);
    for (std::size_t i = 0; i < in.size(); ++i) {
      const auto rounded = static_cast<T>(exact(in[i]));
      ASSERT_TRUE(is_within<T>(out[i], rounded, is_double ? double_ulps : float_ulps))
          << "function " << static_cast<int>(function) << std::hexfloat << " of " << in[i] << ": "
          << out[i] << ", not " << rounded;
    }
  }
}

TEST(MathLibrary, FloatFunctionsKeepTheirDocumentedUlps) { check_math_library<float>(); }
TEST(MathLibrary, DoubleFunctionsKeepTheirDocumentedUlps) { check_math_library<double>(); }

TEST(Wmma, MultipliesEachShapeTypeAndLayout) {
  std::mt19937 random(1);
  const auto square = [&] {
    Values values(tile_stride * tile_stride);
    for (double& value : values) value = static_cast<int>(random() % 15) - 7;
    return values;
  };
  for (const TileProduct& product : tile_products()) {
    for (const bool row_major : {true, false}) {
      const auto at = [&](int row, int column) {
        return row_major ? row * tile_stride + column : column * tile_stride + row;
      };
      const Values a = square();
      const Values b = square();
      const Values c = square();
      Values expected = c;
      for (int i = 0; i < product.m * product.n * product.k; ++i) {
        const int row = i % product.m;
        const int column = i / product.m % product.n;
        const int k = i / product.m / product.n;
        expected[at(row, column)] += a[at(row, k)] * b[at(k, column)];
      }
      EXPECT_EQ(product.run(row_major, a, b, c), expected) << product.name << ", " << row_major;
    }
  }
}

TEST(Printf, FormatsAsTheHostDoesAndReturnsItsArgumentCount) {
  testing::internal::CaptureStdout();
  device_print();
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "-3  2.50|ab  |z 1099511627776 0xff 7 %\n"
            "7 [   9] ok 8 1e-07 (null)\n");
}

}  // namespace
}  // namespace wf::sim::test
