// An existing CPU function over float arrays, as a reference.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "tests/judge/trial.hpp"

namespace wf::testing {
namespace {

void square_cpu(float* y, const float* x, int count) {
  for (int i = 0; i < count; ++i) y[i] = x[i] * x[i];
}

void square_backward_cpu(float* dx, const float* dy, const float* x, int count) {
  for (int i = 0; i < count; ++i) dx[i] += 2 * x[i] * dy[i];
}

void square(Host& host) {
  const Input x = host.input("x");
  square_cpu(host.output("y", x.dtype(), x.shape()).data(), x.data(), x.size());
}

std::function<void(Host&)> elementwise(float (*f)(float)) {
  return [=](Host& host) {
    const Input x = host.input("x");
    float* y = host.output("y", x.dtype(), x.shape()).data();
    for (int i = 0; i < x.size(); ++i) y[i] = f(x.data()[i]);
  };
}

TEST(Plain, DefaultsToPyTorchsToleranceForTheDtype) {
  for (const auto& [dtype, rtol] :
       {std::pair{float16, 1e-3}, {bfloat16, 1.6e-2}, {float32, 1.3e-6}, {float64, 1.3e-6}}) {
    Trial trial(square, case_of({32}, dtype));
    EXPECT_DOUBLE_EQ(trial.allowance(), 1e-5 + rtol * 1024);
    EXPECT_TRUE(trial.passes({1024 * (1 + rtol / 2)}));
    EXPECT_FALSE(trial.passes({1024 * (1 + rtol * 3)}));
  }
}

TEST(Plain, TakesAStatedTolerance) {
  Trial trial([](Host& host) { host.tolerance(0.1, 1), square(host); }, case_of({10}));
  EXPECT_TRUE(trial.passes({110.9}));
  EXPECT_FALSE(trial.passes({111.1}));
}

TEST(Plain, KeepsTheRulesForNanAndInf) {
  Trial trial(square, case_of({nan, -inf, 1, 300}, float16));
  EXPECT_TRUE(trial.passes({nan, inf, 1, inf}));
  EXPECT_FALSE(trial.passes({1, inf, 1, inf}));
  EXPECT_FALSE(trial.passes({nan, -inf, 1, inf}));
  EXPECT_FALSE(trial.passes({nan, inf, nan, inf}));
  EXPECT_FALSE(trial.passes({nan, inf, 1, 65504}));
}

TEST(Plain, PassesIntegerArraysBothWays) {
  const auto successor = [](Host& host) {
    const int* in = host.input("x").data<int>();
    int* out = host.output("y", int64, {2}).data<int>();
    for (int i = 0; i < 2; ++i) out[i] = in[i] + 1;
  };
  Trial trial(successor, case_of({-5, 1 << 30}, int64));
  EXPECT_TRUE(trial.passes({-4, (1 << 30) + 1}));
  EXPECT_FALSE(trial.passes({-4, 1 << 30}));
}

TEST(Plain, TakesGradientsFromItsOwnBackward) {
  const auto reference = [](Host& host) {
    square(host);
    host.backward([](Host& h) {
      const Input x = h.input("x");
      square_backward_cpu(h.grad_input("x").data(), h.grad_output("y").data(), x.data(), x.size());
    });
  };
  Trial trial(reference, case_of({3, inf}));
  EXPECT_TRUE(trial.backward({2, 1}).gradient_passes({12, 0}));
  EXPECT_EQ(trial.tally.unjudged, 1);
  EXPECT_FALSE(trial.gradient_passes({12.001, inf}));
}

TEST(Plain, OtherwiseTakesThemFromFiniteDifferences) {
  Trial trial(square, case_of({3, -0.5, 0, 1}));
  EXPECT_TRUE(trial.backward({1, 2, 3, 4}).gradient_passes({6, -2, 0, 8}));
  EXPECT_EQ(trial.tally.unjudged, 0);
  EXPECT_FALSE(trial.gradient_passes({6, -2.1, 0, 8}));
  EXPECT_FALSE(trial.gradient_passes({6, -2, nan, 8}));
}

TEST(Plain, FiniteDifferencesCountTheElementsThatTheySkip) {
  Trial trial(square, case_of(Numbers(100, 1)));
  Numbers dx(100, 2);
  EXPECT_TRUE(trial.backward(Numbers(100, 1)).gradient_passes(dx));
  EXPECT_EQ(trial.tally.unjudged, 84);
  dx.back() = 0;
  EXPECT_FALSE(trial.gradient_passes(dx));
}

TEST(Plain, FiniteDifferencesRaiseNoAlarmAtKinksOrFarOut) {
  struct Pair {
    float (*f)(float);
    double (*slope)(double);
  };
  const std::vector<Pair> pairs{
      {[](float x) { return std::max(x, 0.0F); }, [](double x) { return x > 0 ? 1.0 : 0.0; }},
      {[](float x) { return std::abs(x - 1); }, [](double x) { return x > 1 ? 1.0 : -1.0; }},
      {[](float x) { return std::sin(x); }, [](double x) { return std::cos(x); }},
      {[](float x) { return std::exp(x); }, [](double x) { return std::exp(x); }},
      {[](float x) { return std::floor(x); }, [](double) { return 0.0; }},
      {[](float x) { return 1 / x; }, [](double x) { return -1 / (x * x); }},
  };
  EXPECT_TRUE(rc::check([&] {
    const float scale = *rc::gen::element(0.0F, 1e-20F, 1e-4F, 1e-2F, 1.0F, 1e4F);
    const float x = *rc::gen::element(0.0F, 1.0F) + scale * *rc::gen::inRange(-500, 500) / 7;
    for (const auto& [f, slope] : pairs) {
      RC_ASSERT(Trial(elementwise(f), case_of({x})).backward({1}).gradient_passes({slope(x)}));
    }
  }));
}

}  // namespace
}  // namespace wf::testing
