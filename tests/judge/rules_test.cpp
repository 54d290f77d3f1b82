// What passes, what fails and what is not judged.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <array>

#include "tests/judge/trial.hpp"

namespace wf::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::array floating{float16, bfloat16, float32, float64};

void copy_x(Host& host) {
  const Input x = host.input("x");
  host.output("y", x.dtype(), x.shape()).copy(0, x, 0, x.size());
}

TEST(Judge, ASpecialValueMatchesOnlyItself) {
  const Numbers specials{inf, -inf, nan, 0, 1, 60000};
  for (const DType dtype : floating) {
    for (std::size_t i = 0; i < specials.size(); ++i) {
      Trial trial = scalar([](const Input& x) { return x[0] * 1; }, {specials[i]}, dtype);
      for (std::size_t j = 0; j < specials.size(); ++j) {
        EXPECT_EQ(trial.passes({specials[j]}), i == j) << specials[i] << " " << specials[j];
      }
      EXPECT_EQ(trial.tally.unjudged, 0);
    }
  }
}

TEST(Judge, SignsOfZeroAndNanMatterOnlyInACopy) {
  EXPECT_TRUE(scalar(first, {0.0}).passes({-0.0}));
  EXPECT_TRUE(scalar(first, {nan}).passes({-nan}));
  EXPECT_FALSE(Trial(copy_x, case_of({0.0})).passes({-0.0}));
  EXPECT_FALSE(Trial(copy_x, case_of({nan})).passes({-nan}));
}

TEST(Judge, ACopyFailsOnAnyFlippedBit) {
  EXPECT_TRUE(rc::check([] {
    const DType dtype = *rc::gen::element(float16, bfloat16, float32, float64, int8, int64, uint64);
    Tensor x(dtype, {1});
    x.set_bits(0, *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
    Trial trial(copy_x, Case{}.input("x", x));
    RC_ASSERT(!trial.oracle.judge_output("y", x, trial.tally));
    const int bit = *rc::gen::resize(100, rc::gen::inRange<int>(0, 8 * size_of(dtype)));
    x.set_bits(0, x.bits(0) ^ std::uint64_t{1} << bit);
    RC_ASSERT(trial.oracle.judge_output("y", x, trial.tally).has_value());
  }));
}

TEST(Judge, GradientsFlowThroughACopy) {
  Trial trial(copy_x, case_of({nan, 2}));
  EXPECT_TRUE(trial.backward({3, 4}).gradient_passes({3, 4}));
  EXPECT_FALSE(trial.gradient_passes({0, 4}));
}

TEST(Judge, TheEndsOfTheBoundPassAndTheNextValuesFail) {
  EXPECT_TRUE(rc::check([] {
    const DType dtype = *rc::gen::elementOf(floating);
    const auto factor = rc::gen::resize(100, rc::gen::inRange(1, 4000));
    Trial trial = scalar(product, {*factor / 37.0, *factor / 41.0}, dtype);
    for (const int side : {-1, 1}) {
      Tensor y = trial.like_y({trial.value() + side * trial.allowance()});
      RC_ASSERT(!trial.oracle.judge_output("y", y, trial.tally));
      y.set_bits(0, y.bits(0) + side);
      RC_ASSERT(trial.oracle.judge_output("y", y, trial.tally).has_value());
    }
  }));
}

TEST(Judge, AResultPastTheRangeMustBeThatInfinity) {
  for (const auto& [dtype, factor] : {std::pair{float16, 300.0}, {float32, 1e30}}) {
    Trial trial = scalar(product, {factor, -factor}, dtype);
    EXPECT_TRUE(trial.passes({-inf}));
    EXPECT_FALSE(trial.passes({inf}));
    EXPECT_FALSE(trial.passes({nan}));
    EXPECT_FALSE(trial.passes({-float_limits(dtype).max}));
  }
}

TEST(Judge, WhatRoundingCouldTurnIntoAnythingIsNotJudged) {
  const auto nearly_zero = [](const Input& x) { return x[0] / 3 * 3 - x[0]; };
  EXPECT_FALSE(scalar([](const Input& x) { return x[0] * x[0] / x[0]; }, {1e30}).judged());
  EXPECT_FALSE(scalar([&](const Input& x) { return 1 / nearly_zero(x); }, {1}).judged());
  EXPECT_FALSE(scalar([&](const Input& x) { return x[1] * nearly_zero(x); }, {1, inf}).judged());
  EXPECT_FALSE(scalar([&](const Input& x) { return sqrt(nearly_zero(x)); }, {1}).judged());
  EXPECT_FALSE(scalar(total, {3e38, -3e38, 3e38}).judged());
  EXPECT_FALSE(scalar(total, {-3e38, inf, -3e38}).judged());
  EXPECT_FALSE(scalar(total, {1e308, 1e308, -inf}, float64).judged());
  EXPECT_TRUE(scalar(total, {-3e38, inf, 1}).judged());
}

TEST(Judge, MaxPropagatesNanAndFmaxDropsIt) {
  EXPECT_TRUE(scalar([](const Input& x) { return max(x[0], x[1]); }, {1, nan}).passes({nan}));
  EXPECT_FALSE(scalar([](const Input& x) { return min(x[0], x[1]); }, {nan, 1}).passes({1}));
  EXPECT_FALSE(scalar([](const Input& x) { return fmax(x[0], x[1]); }, {nan, 1}).passes({nan}));
  EXPECT_TRUE(scalar([](const Input& x) { return fmin(x[0], x[1]); }, {1, nan}).passes({1}));
}

TEST(Judge, AnExactNanOverridesAnOverflow) {
  Trial trial = scalar([](const Input& x) { return x[0] * x[0] * 2 + x[1]; }, {1e30, nan});
  EXPECT_TRUE(trial.passes({nan}));
  EXPECT_FALSE(trial.passes({inf}));
}

TEST(Judge, UnderflowIsErrorAndStaysJudged) {
  const auto length = [](const Input& x) { return sqrt(x[0] * x[0] + x[1] * x[1]); };
  for (const auto& [dtype, x] : {std::pair{float32, 1e-30}, {float64, 1e-200}}) {
    Trial trial = scalar(length, {3 * x, 4 * x}, dtype);
    EXPECT_TRUE(trial.passes({0}));
    EXPECT_TRUE(trial.passes({5 * x}));
    EXPECT_FALSE(trial.passes({1e-15}));
  }
}

TEST(Judge, CountsWhatItCouldNotJudge) {
  const auto reference = [](Host& host) {
    const Input x = host.input("x");
    const Output y = host.output("y", float32, {3});
    y[0] = x[0] * 2;
    y[1] = x[0] / 3 * 3 - x[0];
    y[2] = 1 / y[1];
  };
  Trial trial(reference, case_of({1}));
  EXPECT_TRUE(trial.passes({2, 0, 7}));
  EXPECT_EQ(trial.tally.elements, 3);
  EXPECT_EQ(trial.tally.loose, 1);
  EXPECT_EQ(trial.tally.unjudged, 1);
}

TEST(Judge, NamesTheWorstElement) {
  const auto twice = [](Host& host) {
    const Input x = host.input("x");
    const Output y = host.output("y", float32, {2, 2});
    for (int i = 0; i < 4; ++i) y[i] = x[i] * 2;
  };
  Trial trial(twice, case_of({1, 2, 3, 4}));
  const auto finding = trial.oracle.judge_output("y", trial.like_y({2.5, 4, 60, 8}), trial.tally);
  ASSERT_TRUE(finding);
  EXPECT_EQ(finding->kind, Kind::output_mismatch);
  EXPECT_EQ(finding->message, "y[1, 0]: kernel 60, reference 6 ± 7e-07   (2 of 4 differ)");
  EXPECT_EQ(finding->differences.at(1).index, 0);

  trial.backward({5e11, 0, 0, 0});
  EXPECT_EQ(trial.oracle.judge_gradient("x", vector_of({nan, 0, 0, 0}), trial.tally)->message,
            "dx[0]: kernel nan, reference 1e+12 ± 1e+05   (1 of 4 differ)");
}

TEST(Judge, ShowsTheBitsOfAFailedCopy) {
  Tensor x(float16, {1});
  x.set_bits(0, 0x7c01);
  Trial trial(copy_x, Case{}.input("x", x));
  EXPECT_THAT(trial.oracle.judge_output("y", trial.like_y({nan}), trial.tally)->message,
              HasSubstr("kernel nan (0x7e00), reference nan (0x7c01)"));
}

TEST(Judge, SeveralOutputsAndIntegers) {
  constexpr std::int64_t big = (std::int64_t{1} << 60) + 1;
  const auto reference = [](Host& host) {
    const Input x = host.input("x");
    host.output("y", float32, {1})[0] = x[0] * 2;
    host.output("z", float32, {1})[0] = x[0] * 3;
    host.output("place", int64, {1}).set_integer(0, big);
  };
  Trial trial(reference, case_of({1}));
  Tensor place(int64, {1});
  place.set_integer(0, big);
  EXPECT_FALSE(trial.oracle.judge_output("place", place, trial.tally));
  place.set_integer(0, big - 1);
  EXPECT_TRUE(trial.oracle.judge_output("place", place, trial.tally));

  EXPECT_EQ(trial.backward({1}).gradient(), 2);
  trial.oracle.backward({{"y", vector_of({1})}, {"z", vector_of({10})}});
  EXPECT_EQ(trial.gradient(), 32);
}

TEST(Judge, AQuantizedValueMayFallOnEitherSideOfAStepOnly) {
  const auto quantize = [](Host& host) {
    const Input x = host.input("x");
    const Output y = host.output("y", int8, x.shape());
    for (int i = 0; i < x.size(); ++i) y[i] = rint(x[i] / 3);
  };
  Trial trial(quantize, case_of({7.5, 7}));
  EXPECT_TRUE(trial.passes({2, 2}));
  EXPECT_TRUE(trial.passes({3, 2}));
  EXPECT_FALSE(trial.passes({4, 2}));
  EXPECT_FALSE(trial.passes({2, 3}));
}

TEST(Judge, EitherSideOfADoubtfulBranchPasses) {
  const auto threshold = [](Host& host) {
    const Input x = host.input("x");
    const Output y = host.output("y", float32, x.shape());
    for (int i = 0; i < x.size(); ++i) y[i] = x[i] / 3 < 1 ? x[i] * 2 : x[i] * 3;
  };
  Trial trial(threshold, case_of({3, 6}));
  EXPECT_TRUE(trial.passes({6, 18}));
  EXPECT_TRUE(trial.passes({9, 18}));
  EXPECT_FALSE(trial.passes({0, 18}));
  EXPECT_FALSE(trial.passes({9, 12}));
  EXPECT_TRUE(trial.backward({1, 1}).gradient_passes({2, 3}));
  EXPECT_FALSE(trial.gradient_passes({3, 2}));
}

TEST(Judge, ABranchOnInputsIsExact) {
  Trial trial = scalar([](const Input& x) { return x[1] > x[0] ? x[1] : x[0]; }, {2, 2});
  EXPECT_TRUE(trial.backward({1}).gradient_passes({1, 0}));
  EXPECT_FALSE(trial.gradient_passes({0, 1}));
}

TEST(Judge, ALoopUntilValuesMeetStillEnds) {
  const auto root = [](const Input& x) {
    Real guess = x[0];
    while (guess * guess > x[0] * 1.0000001) guess = detach(sqrt(x[0]));
    return guess;
  };
  EXPECT_TRUE(scalar(root, {4}).passes({2}));
}

TEST(Options, StrictJudgesAnOverflowingIntermediate) {
  const auto length = [](const Input& x) { return sqrt(x[0] * x[0] + x[1] * x[1]); };
  EXPECT_TRUE(scalar(length, {1e20, 1}).passes({inf}));
  Trial strict = scalar(length, {1e20, 1}, float32, &Host::strict);
  EXPECT_FALSE(strict.passes({inf}));
  EXPECT_TRUE(strict.passes({1e20}));
}

TEST(Options, FlushToZeroLetsASubnormalInputVanish) {
  EXPECT_FALSE(scalar(product, {1e-40, 1e30}).passes({0}));
  EXPECT_TRUE(scalar(product, {1e-40, 1e30}, float32, &Host::flush_to_zero).passes({0}));
  EXPECT_FALSE(scalar(product, {1e-37, 1e30}, float32, &Host::flush_to_zero).passes({0}));
}

TEST(Options, FastMathAllowsAnExpThatRoundsItsArgument) {
  const auto exponential = [](const Input& x) { return exp(x[0]); };
  int failures = 0;
  for (int i = 0; i < 50; ++i) {
    const float x = 60 + 0.37F * i;
    const float y = std::exp2(x * 1.44269504F);
    failures += !scalar(exponential, {x}).passes({y});
    EXPECT_TRUE(scalar(exponential, {x}, float32, &Host::fast_math).passes({y}));
  }
  EXPECT_GT(failures, 25);
}

TEST(Options, HalvesComputeInFloat32UnlessDeclared) {
  const Numbers x{2048, 1, 1, 1, 1};
  EXPECT_FALSE(scalar(total, x, float16).passes({2048}));
  EXPECT_TRUE(scalar(total, x, float16, [](Host& h) { h.compute_in(float16); }).passes({2048}));
}

TEST(Options, StoreAllowsForARoundedIntermediate) {
  const auto rounded = [](const Input& x) { return store(x[0] / 3, float16) * 3; };
  const double y = to_double(float16, to_bits(float16, 1.0 / 3)) * 3;
  EXPECT_TRUE(scalar(rounded, {1}).passes({y}));
  EXPECT_FALSE(scalar([](const Input& x) { return x[0] / 3 * 3; }, {1}).passes({y}));
}

TEST(Expect, JudgesUnroundedValuesShapesAndRefusals) {
  const auto judge = [](const Trial& trial, const Numbers& y) {
    return trial.oracle.judge_reference({.outputs = {{"y", vector_of(y, float64)}}});
  };
  const Trial third = scalar([](const Input& x) { return x[0] / 3; }, {1}, float16);
  EXPECT_FALSE(judge(third, {1.0 / 3}));
  EXPECT_EQ(judge(third, {0.33333333})->kind, Kind::expect_mismatch);
  EXPECT_TRUE(judge(third, {nan}));
  EXPECT_TRUE(judge(third, {inf}));
  EXPECT_THAT(judge(third, {1, 2})->message, HasSubstr("shape"));
  EXPECT_TRUE(third.oracle.judge_reference({.rejected = true}));

  const Trial unjudged = scalar([](const Input& x) { return x[0] * x[0] / x[0]; }, {0x1p100});
  EXPECT_FALSE(judge(unjudged, {0x1p100}));
  EXPECT_TRUE(judge(unjudged, {0x1p99}));

  const Trial refused([](Host& host) { host.reject("no"); }, case_of({1}));
  EXPECT_FALSE(refused.oracle.judge_reference({.rejected = true}));
  EXPECT_TRUE(judge(refused, {1}));
}

void expect_bad_case(const std::function<void(Host&)>& reference, const std::string& text) {
  EXPECT_THAT([&] { const Trial trial(reference, case_of({1, 2})); },
              ::testing::ThrowsMessage<BadCase>(HasSubstr(text)));
}

TEST(Misuse, IsABadCaseThatSaysWhatIsWrong) {
  expect_bad_case([](Host& h) { h.input("x")[2]; }, "x[2], but its shape is [2]");
  expect_bad_case([](Host& h) { h.input("x")[-1]; }, "x[-1]");
  expect_bad_case([](Host& h) { h.output("y", float32, {2, 2})(0, 2) = 1; }, "y[0, 2]");
  expect_bad_case([](Host& h) { h.input("x")(0, 0); }, "x[0, 0]");
  expect_bad_case([](Host& h) { h.output("y", float32, {2, 2})[0] = 1; }, "never sets y[0, 1]");
  expect_bad_case([](Host& h) { h.input("w"); }, "input \"w\"");
  expect_bad_case([](Host& h) { (void)h.input("x").integer(0); }, "must hold integers");
  expect_bad_case([](Host& h) { (void)h.input("x").extent(1); }, "no axis 1");
  expect_bad_case([](Host& h) { h.output("y", float32, {1 << 20, 1 << 20}); }, "cannot have shape");
  expect_bad_case([](Host& h) { h.output("y", float16, {2}).copy(0, h.input("x"), 0); }, "float16");
  expect_bad_case([](Host& h) { h.stored("y"); }, "passed to backward()");
  expect_bad_case([](Host& h) { copy_x(h), copy_x(h); }, "once");
  expect_bad_case([](Host& h) { copy_x(h), h.fast_math(); }, "call fast_math() before");
  EXPECT_THROW(scalar(first, {1}).oracle.backward({{"y", vector_of({1, 2})}}), BadCase);
}

TEST(Misuse, AnInputThatNothingReadsIsListed) {
  const Trial trial(copy_x, case_of({1}).input("wieght", vector_of({1})));
  EXPECT_THAT(trial.oracle.unread_inputs(), ::testing::ElementsAre("wieght"));
}

}  // namespace
}  // namespace wf::testing
