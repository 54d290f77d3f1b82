// Random formulas on hostile values: what plain floating point computes must always pass.
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <sstream>

#include "tests/judge/trial.hpp"

namespace wf::testing {
namespace {

constexpr int inputs = 3;
enum Op {
  add,
  subtract,
  multiply,
  divide,
  power,
  magnitude,
  root,
  exponent,
  logarithm,
  squash,
  ops
};

struct Step {
  Op op;
  std::size_t a;
  std::size_t b;
};

template <class T>
T apply(Op op, const T& a, const T& b) {
  using std::abs, std::exp, std::log, std::pow, std::sqrt, std::tanh;
  switch (op) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case power: return pow(abs(a), b);
    case magnitude: return abs(a);
    case root: return sqrt(a);
    case exponent: return exp(a);
    case logarithm: return log(a);
    default: return tanh(a);
  }
}

/// What a step with result `y` and gradient `g` passes back to `a` and `b`.
template <class T>
std::array<T, 2> pass_back(Op op, T a, T b, T y, T g) {
  const T sign = a == 0 ? 0 : std::copysign(T{1}, a);
  switch (op) {
    case add: return {g, g};
    case subtract: return {g, -g};
    case multiply: return {g * b, g * a};
    case divide: return {g / b, -g * (y / b)};
    case power:
      return {b == 0 || (a == 0 && b > 0) ? 0 : g * (b * std::pow(std::abs(a), b - 1)) * sign,
              a == 0 && b >= 0 ? 0 : g * (y * std::log(std::abs(a)))};
    case magnitude: return {g * sign, 0};
    case root: return {a == 0 ? 0 : g / (2 * y), 0};
    case exponent: return {g * y, 0};
    case logarithm: return {g / a, 0};
    default: return {g * (1 - y * y), 0};
  }
}

template <class T>
std::vector<T> evaluate(const std::vector<Step>& program, std::vector<T> values) {
  for (const auto& [op, a, b] : program) values.push_back(apply(op, values[a], values[b]));
  return values;
}

template <class T>
Numbers differentiate(const std::vector<Step>& program, const std::vector<T>& values) {
  std::vector<T> gradients(values.size());
  std::vector<bool> used(values.size());
  gradients.back() = 1;
  used.back() = true;
  for (std::size_t i = values.size(); i-- > inputs;) {
    if (!used[i]) continue;
    const auto [op, a, b] = program[i - inputs];
    const auto [to_a, to_b] = pass_back(op, values[a], values[b], values[i], gradients[i]);
    gradients[a] += to_a;
    gradients[b] += to_b;
    used[a] = true;
    used[b] = used[b] || op <= power;
  }
  return {gradients.begin(), gradients.begin() + inputs};
}

template <class T>
T hostile(std::mt19937& random) {
  using Limits = std::numeric_limits<T>;
  const std::array<T, 12> scales{0,
                                 1,
                                 1,
                                 1,
                                 2,
                                 40,
                                 1e-4,
                                 std::sqrt(Limits::max()),
                                 std::sqrt(Limits::min()),
                                 Limits::min(),
                                 Limits::max() / 2,
                                 inf};
  const T noise = random() % 2 ? 1 : std::uniform_real_distribution<T>(0, 2)(random);
  return scales.at(random() % scales.size()) * noise * (random() % 3 ? 1 : -1);
}

template <class T>
void check_programs(DType dtype) {
  std::mt19937 random(1);
  Tally judged;
  for (int round = 0; round < 10000 && !::testing::Test::HasFailure(); ++round) {
    std::ostringstream text;
    std::vector<T> x(inputs);
    for (T& value : x) text << std::hexfloat << (value = hostile<T>(random)) << " ";
    std::vector<Step> program(1 + random() % 5);
    for (std::size_t i = 0; i < program.size(); ++i) {
      program[i] = {static_cast<Op>(random() % ops), inputs + i - 1, random() % (inputs + i)};
      if (random() % 2) std::swap(program[i].a, program[i].b);
      text << "| op " << program[i].op << " of " << program[i].a << ", " << program[i].b << " ";
    }

    Trial trial = scalar(
        [&](const Input& in) { return evaluate<Real>(program, {in[0], in[1], in[2]}).back(); },
        {x.begin(), x.end()}, dtype);
    const std::vector<T> values = evaluate(program, x);
    const auto output = trial.oracle.judge_output("y", trial.like_y({values.back()}), judged);
    EXPECT_FALSE(output) << text.str() << output->message;
    const Tensor dx = vector_of(differentiate(program, values), dtype);
    const auto gradient = trial.backward({1}).oracle.judge_gradient("x", dx, judged);
    EXPECT_FALSE(gradient) << text.str() << gradient->message;
  }
  EXPECT_LT(judged.unjudged, judged.elements / 3);
}

TEST(Programs, PassInFloat32) { check_programs<float>(float32); }
TEST(Programs, PassInFloat64) { check_programs<double>(float64); }

}  // namespace
}  // namespace wf::testing
