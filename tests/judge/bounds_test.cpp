// The bounds pass float code in any order of summation, and fail the usual faults.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/judge/trial.hpp"
#include "warpfuzz/references.hpp"

namespace wf::testing {
namespace {

using Floats = std::vector<float>;

Numbers widened(const Floats& values) { return {values.begin(), values.end()}; }
float rounded(DType dtype, double value) { return to_double(dtype, to_bits(dtype, value)); }

Floats normal_row(std::size_t length, float mean, float deviation, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal(mean, deviation);
  Floats row(length);
  for (float& x : row) x = normal(random);
  return row;
}

/// Equal values, noise on an offset, or magnitudes from far apart, with either sign.
Floats hostile_row(std::size_t length) {
  const auto seed = *rc::gen::arbitrary<unsigned>();
  const float mean = *rc::gen::element(0.0F, 0.1F, -7.3F, 1e4F);
  Floats row = normal_row(length, mean, *rc::gen::element(1.0F, 1e-3F, 1e-30F), seed);
  const int spread = *rc::gen::element(1, 1, 20, 100);
  std::mt19937 random(seed);
  for (float& x : row) x = std::ldexp(x, static_cast<int>(random() % spread) - spread / 2);
  return row;
}

std::size_t draw_length() { return *rc::gen::element<std::size_t>(1, 2, 3, 5, 33, 200, 1000); }

float sum_in_order(const Floats& terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0F);
}

template <class T>
T sum_in_lanes(const std::vector<T>& terms) {
  std::vector<T> lanes(32);
  for (std::size_t i = 0; i < terms.size(); ++i) lanes[i % 32] += terms[i];
  for (int half = 16; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  return lanes[0];
}

template <class F>
Floats each(std::size_t length, F f) {
  Floats result(length);
  for (std::size_t i = 0; i < length; ++i) result[i] = f(i);
  return result;
}

void in_lanes(Host& host) { host.sum_lanes(32); }

Trial over_row(void (*reference)(Host&), Case test) {
  return {[=](Host& host) { in_lanes(host), reference(host); }, std::move(test)};
}

TEST(Bounds, CoverEveryOrderOfASum) {
  EXPECT_TRUE(rc::check([] {
    Floats x = hostile_row(draw_length());
    Trial any_order = scalar(total, widened(x));
    Trial lanes = scalar(total, widened(x), float32, in_lanes);
    RC_ASSERT(any_order.judged() && lanes.judged());
    std::mt19937 random(*rc::gen::arbitrary<unsigned>());
    for (int order = 0; order < 6; ++order) {
      if (order == 0) std::ranges::sort(x);
      if (order == 1) std::ranges::reverse(x);
      if (order > 1) std::ranges::shuffle(x, random);
      RC_ASSERT(any_order.passes({sum_in_order(x)}));
      RC_ASSERT(lanes.passes({sum_in_lanes(x)}));
    }
  }));
}

TEST(Bounds, TheReferenceAddsFloat64BetterThanAnyKernel) {
  const Numbers x(70000, 0.1);
  Trial trial = scalar(total, x, float64, [](Host& host) { host.sum_lanes(1 << 16); });
  EXPECT_EQ(trial.value(), 70000 * 0.1);
  EXPECT_FALSE(trial.passes({std::accumulate(x.begin(), x.end(), 0.0)}));
}

TEST(Bounds, CoverTheUsualFormulasOfNormalize) {
  EXPECT_TRUE(rc::check([] {
    const std::size_t n = draw_length();
    const Floats x = hostile_row(n);
    const Floats dy = hostile_row(n);
    const float norm = std::sqrt(sum_in_lanes(each(n, [&](auto i) { return x[i] * x[i]; })));
    const float scale = 1 / std::max(norm, 1e-12F);
    const Floats y = each(n, [&](auto i) { return x[i] * scale; });
    const float along =
        norm < 1e-12F ? 0 : sum_in_lanes(each(n, [&](auto i) { return dy[i] * y[i]; }));
    Trial trial = over_row(reference::l2_normalize, case_of(widened(x)).attr("dim", 0));
    RC_ASSERT(trial.passes(widened(y)));
    RC_ASSERT(trial.backward(widened(dy)).gradient_passes(widened(each(n, [&](auto i) {
      return (dy[i] - y[i] * along) * scale;
    }))));
  }));
}

Floats softmax_of(const Floats& x) {
  const float peak = std::ranges::max(x);
  const Floats weights = each(x.size(), [&](auto i) { return std::exp(x[i] - peak); });
  const float scale = 1 / sum_in_lanes(weights);
  return each(x.size(), [&](auto i) { return weights[i] * scale; });
}

Floats softmax_gradient(const Floats& y, const Floats& dy) {
  const float along = sum_in_lanes(each(y.size(), [&](auto i) { return dy[i] * y[i]; }));
  return each(y.size(), [&](auto i) { return y[i] * (dy[i] - along); });
}

TEST(Bounds, CoverTheUsualFormulasOfSoftmax) {
  EXPECT_TRUE(rc::check([] {
    const Floats x = hostile_row(draw_length());
    const Floats dy = hostile_row(x.size());
    Trial trial = over_row(reference::softmax, case_of(widened(x)));
    RC_ASSERT(trial.passes(widened(softmax_of(x))));
    trial.backward(widened(dy));
    RC_ASSERT(trial.gradient_passes(widened(softmax_gradient(softmax_of(x), dy))));
    RC_ASSERT(trial.tally.unjudged == 0);
  }));
}

TEST(Bounds, ABackwardOverStoredOutputsNeedsItsReference) {
  const auto halves = [](const Floats& x) {
    return each(x.size(), [&](auto i) { return rounded(bfloat16, x[i]); });
  };
  const Floats x = halves(normal_row(40, 0, 1));
  const Floats dy = halves(normal_row(40, 5, 1, 2));
  const Numbers dx = widened(softmax_gradient(halves(softmax_of(x)), dy));
  const Case test = case_of(widened(x), bfloat16);
  EXPECT_FALSE(Trial(reference::softmax, test).backward(widened(dy)).gradient_passes(dx));

  Trial stored([](Host& h) { h.backward(reference::softmax_backward), reference::softmax(h); },
               test);
  EXPECT_TRUE(stored.backward(widened(dy)).gradient_passes(dx));
  EXPECT_FALSE(stored.gradient_passes(Numbers(40, 0)));
}

Trial layer_norm_trial(const Floats& x) {
  return over_row(reference::layer_norm, case_of(widened(x))
                                             .input("weight", vector_of(Numbers(x.size(), 1)))
                                             .input("bias", vector_of(Numbers(x.size(), 0))));
}

Numbers standardized(const Floats& x, float mean, float variance) {
  return widened(
      each(x.size(), [&](auto i) { return (x[i] - mean) / std::sqrt(variance + 1e-5F); }));
}

TEST(Bounds, CoverWelfordsVariance) {
  EXPECT_TRUE(rc::check([] {
    const Floats x = hostile_row(*rc::gen::element<std::size_t>(1, 2, 3, 7));
    float mean = 0;
    float squares = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const float delta = x[i] - mean;
      mean += delta / static_cast<float>(i + 1);
      squares += delta * (x[i] - mean);
    }
    RC_ASSERT(layer_norm_trial(x).passes(standardized(x, mean, squares / x.size())));
  }));
}

TEST(Bounds, CatchVarianceAsADifferenceOfMoments) {
  const Floats x = normal_row(16, 1000, 1);
  const float mean = sum_in_lanes(x) / 16;
  const float about_mean =
      sum_in_lanes(each(16, [&](auto i) { return (x[i] - mean) * (x[i] - mean); }));
  const float about_zero = sum_in_lanes(each(16, [&](auto i) { return x[i] * x[i]; }));
  Trial trial = layer_norm_trial(x);
  EXPECT_TRUE(trial.passes(standardized(x, mean, about_mean / 16)));
  EXPECT_FALSE(trial.passes(standardized(x, mean, about_zero / 16 - mean * mean)));
}

TEST(Bounds, CatchAccumulationInHalf) {
  int caught = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    Floats x = normal_row(200, 1, 0.5, seed);
    float in_half = 0;
    for (float& term : x) in_half = rounded(float16, in_half + (term = rounded(float16, term)));
    Trial trial = scalar(total, widened(x), float16);
    EXPECT_TRUE(trial.passes({sum_in_order(x)}));
    caught += !trial.passes({in_half});
  }
  EXPECT_GE(caught, 15);
}

TEST(Bounds, DeclaredLanesCatchADroppedLastElement) {
  Floats x(4097, 1);
  Trial any_order = scalar(total, widened(x));
  Trial lanes = scalar(total, widened(x), float32, in_lanes);
  EXPECT_TRUE(any_order.passes({4096}));
  EXPECT_FALSE(lanes.passes({4096}));
}

TEST(Bounds, SumsIntoAGradientHaveTheirOwnLanes) {
  const auto gradient_passes = [](const Options& options) {
    const auto broadcast = [=](Host& host) {
      options(host);
      host.output("y", float32, {4097}).fill(host.input("x")[0]);
    };
    return Trial(broadcast, case_of({1})).backward(Numbers(4097, 1)).gradient_passes({4096});
  };
  EXPECT_TRUE(gradient_passes(in_lanes));
  EXPECT_FALSE(gradient_passes([](Host& host) { host.gradient_lanes(32); }));
}

}  // namespace
}  // namespace wf::testing
