// How each device's tensor cores round. The values are worked out by hand from the paper's model.
#include "simulator/instructions/tensor_core.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "tests/simulator/instructions/probe.hpp"

namespace wf::sim::test {
namespace {

using enum Element;

struct Dot {
  unsigned capability = 80;
  Element element = f16;
  Element result = f32;
  std::vector<float> a;
  std::vector<float> b;
  float c = 0;
};

float dot(const Dot& dot) {
  const unsigned k = 256 / width_of(dot.element);
  FloatProduct product{.capability = dot.capability,
                       .shape = {16, 8, k},
                       .a_element = dot.element,
                       .b_element = dot.element,
                       .d_element = dot.result};
  for (std::size_t i = 0; i < dot.a.size(); ++i) {
    product.a[i] = dot.a[i];
    product.b[8 * i] = i < dot.b.size() ? dot.b[i] : dot.b.back();
  }
  product.c[0] = dot.c;
  multiply_add_portably(product);
  return product.c[0];
}

TEST(TensorCore, CutsTheSumTowardZero) {
  EXPECT_EQ(dot({.a = {0x1.cp-12F}, .b = {0x1p-12F}, .c = 1}), 1);
  EXPECT_EQ(dot({.a = {-0x1.cp-12F}, .b = {0x1p-12F}, .c = -1}), -1);
}

TEST(TensorCore, HopperKeepsOneBitMoreOfEachTerm) {
  Dot quarters{.a = std::vector(4, 0x1p-13F), .b = {0x1p-12F}, .c = 1};
  EXPECT_EQ(dot(quarters), 1);
  quarters.capability = 90;
  EXPECT_EQ(dot(quarters), 1 + 0x1p-23F);
}

TEST(TensorCore, AmpereCutsAfterEightProducts) {
  Dot apart{.a = {0x1p-12F, 0, 0, 0, 0, 0, 0, 0, 0x1p-12F}, .b = {0x1p-12F}, .c = 1};
  EXPECT_EQ(dot(apart), 1);
  apart.capability = 90;
  EXPECT_EQ(dot(apart), 1 + 0x1p-23F);
}

TEST(TensorCore, ASubnormalFactorAlignsByItsStoredExponent) {
  const Dot subnormal{.a = {0x1p-24F, 0x1.004p-13F}, .b = {1024, 0x1.004p-13F}};
  EXPECT_EQ(dot(subnormal), 0x1p-14F + 0x1p-26F);
}

TEST(TensorCore, AdaKeepsThirteenBitsOfFp8Sums) {
  EXPECT_EQ(dot({.capability = 89, .element = e5m2, .a = {1, 0x1p-13F, 0x1p-14F}, .b = {1}}),
            1 + 0x1p-13F);
}

TEST(TensorCore, RoundsAHalfResultToNearest) {
  EXPECT_EQ(dot({.result = f16, .a = {0x1.8p-11F}, .b = {1}, .c = 1}), 1 + 0x1p-10F);
}

TEST(TensorCore, OverflowsOnlyInTheSum) {
  EXPECT_EQ(dot({.element = bf16, .a = {0x1p100F, -0x1p100F}, .b = {0x1p100F}}), 0);
  EXPECT_EQ(dot({.element = bf16, .a = {0x1p100F}, .b = {0x1p100F}}), INFINITY);
  EXPECT_EQ(dot({.element = tf32, .a = {0x1p-70F}, .b = {0x1p-70F}}), 0x1p-140F);
  EXPECT_TRUE(std::isnan(dot({.a = {INFINITY}, .b = {0}})));
  EXPECT_TRUE(std::isnan(dot({.a = {INFINITY}, .b = {1}, .c = -INFINITY})));
}

TEST(TensorCore, MmaRoundsAsTheLaunchesDevice) {
  const auto sum_on = [](unsigned capability) {
    return run_warp(R"(.reg .pred p; setp.eq.u32 p,lane,0; mov.b32 r0,0x04000400;
        mov.b32 r1,0x0C000C00; mov.b32 r2,0f3F800000;
        mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r4,r5,r6,r7},{r0,r0},{r1},{r2,r2,r2,r2};
        add.u32 r0,r0,0x04000400;
        mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r5,r5,r6,r7},{r0,r0},{r1},{r2,r2,r2,r2};
        @p st.global.v2.b32 [out],{r4,r5};)",
                    {0}, 2, {.capability = capability})
        .out;
  };
  // Eight products of 2^-26, and then eight of 2^-25, are added to 1.
  EXPECT_EQ(sum_on(80), (std::vector<std::uint32_t>{0x3F800000, 0x3F800000}));
  EXPECT_EQ(sum_on(90), (std::vector<std::uint32_t>{0x3F800000, 0x3F800002}));
}

TEST(TensorCore, VectorCodeGivesTheSameBits) {
  if (!has_vector_unit()) GTEST_SKIP() << "this CPU cannot run the vector code";
  std::mt19937 random(1);
  FloatProduct portable{.shape = {16, 16, 16}, .a_element = bf16, .b_element = bf16};
  for (unsigned round = 0; round < 50; ++round) {
    portable.capability = round % 2 == 0 ? 80 : 90;
    for (auto* matrix : {&portable.a, &portable.b, &portable.c}) {
      for (float& x : *matrix) x = std::bit_cast<float>(static_cast<u32>(random() & 0xBFFF0000));
    }
    FloatProduct fast = portable;
    multiply_add_portably(portable);
    multiply_add_fast(fast);
    ASSERT_EQ(portable.c, fast.c);
  }
}

TEST(TensorCore, TheShortWayForOrdinaryValuesGivesTheSameBits) {
  if (!has_vector_unit()) GTEST_SKIP() << "this CPU cannot run the vector code";
  std::mt19937 random(1);
  for (unsigned round = 0; round < 3000; ++round) {
    const Element element = std::array{f16, bf16, tf32}[round % 3];
    FloatProduct portable{.capability = round % 2 == 0 ? 80U : 90U,
                          .shape = {16, 8, 256 / width_of(element)},
                          .a_element = element,
                          .b_element = element};
    const int digits = element == bf16 ? 8 : 11;
    const int spread = std::array{1, 3, element == f16 ? 14 : 33}[random() % 3];
    const unsigned zeros = random() % 4;
    // The greatest significands, all of one sign, make the greatest sums.
    const bool is_greatest = random() % 8 == 0;
    const auto number = [&](int bits) {
      if (is_greatest) return 2 - std::ldexp(1.0F, 1 - bits);
      const auto significand = static_cast<float>(random() % (1U << bits));
      const int exponent = static_cast<int>(random() % (2 * spread)) - spread + 1 - bits;
      return std::ldexp(random() % 4 < zeros ? 0 : significand, exponent) * (random() % 2 ? 1 : -1);
    };
    for (float& x : std::span(portable.a).first(256)) x = number(digits);
    for (float& x : std::span(portable.b).first(128)) x = number(digits);
    for (float& x : std::span(portable.c).first(128)) x = number(24);
    FloatProduct fast = portable;
    multiply_add_portably(portable);
    multiply_add_fast(fast);
    using Bits = std::array<u32, FloatProduct::most_elements>;
    ASSERT_EQ(std::bit_cast<Bits>(portable.c), std::bit_cast<Bits>(fast.c)) << round;
  }
}

}  // namespace
}  // namespace wf::sim::test
