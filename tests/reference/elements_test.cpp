// Dtypes, tensors and attrs.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "warpfuzz/tensor.hpp"

namespace wf {
namespace {

TEST(DTypes, EveryHalfDecodesAsTheCompilersDoes) {
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    const auto wanted =
        static_cast<double>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits)));
    const double got = to_double(float16, bits);
    ASSERT_TRUE(std::isnan(wanted) ? std::isnan(got) : got == wanted) << bits;
    ASSERT_EQ(std::signbit(got), bits >= 0x8000);
  }
}

TEST(DTypes, ShortFloatsRoundOnceWithTiesToEven) {
  for (const DType dtype : {float16, bfloat16}) {
    const std::uint64_t infinity = to_bits(dtype, INFINITY);
    for (std::uint64_t bits = 0; bits < infinity; ++bits) {
      const double low = to_double(dtype, bits);
      const double gap =
          bits + 1 < infinity ? to_double(dtype, bits + 1) - low : low - to_double(dtype, bits - 1);
      const double tie = low + gap / 2;
      ASSERT_EQ(to_bits(dtype, -low), bits | 0x8000);
      ASSERT_EQ(to_bits(dtype, std::nextafter(tie, 0)), bits);
      ASSERT_EQ(to_bits(dtype, tie), bits + bits % 2);
      ASSERT_EQ(to_bits(dtype, std::nextafter(tie, INFINITY)), bits + 1);
    }
    EXPECT_EQ(to_double(dtype, infinity), INFINITY);
    EXPECT_EQ(to_bits(dtype, 1e300), infinity);
    EXPECT_TRUE(std::isnan(to_double(dtype, to_bits(dtype, NAN))));
    EXPECT_EQ(to_double(dtype, infinity - 1), float_limits(dtype).max);
    EXPECT_EQ(to_double(dtype, 1), float_limits(dtype).min_subnormal);
  }
}

TEST(DTypes, IntegersSaturate) {
  EXPECT_EQ(to_bits(int8, -1000), 0x80);
  EXPECT_EQ(to_bits(uint8, -1), 0);
  EXPECT_EQ(to_bits(int32, NAN), 0);
  EXPECT_EQ(to_bits(int16, 2.5), 2);
  EXPECT_EQ(to_bits(int64, 0x1p63), ~std::uint64_t{0} >> 1);
  EXPECT_EQ(to_bits(uint64, 0x1p63), std::uint64_t{1} << 63);
  EXPECT_EQ(to_bits(uint64, INFINITY), ~std::uint64_t{0});
}

TEST(DTypes, NamesRoundTripInAnyLetterCase) {
  for (int i = 0; i <= static_cast<int>(boolean); ++i) {
    EXPECT_EQ(dtype_named(name_of(static_cast<DType>(i))), static_cast<DType>(i));
  }
  EXPECT_EQ(dtype_named("BFloat16"), bfloat16);
  EXPECT_EQ(dtype_named("Long"), int64);
  EXPECT_EQ(dtype_named("float3"), std::nullopt);
}

TEST(Tensors, HoldEveryBitAndCheckTheirShape) {
  Tensor x(int64, {2});
  x.set_integer(1, -(std::int64_t{1} << 60) - 1);
  EXPECT_EQ(x.integer(1), -(std::int64_t{1} << 60) - 1);
  EXPECT_EQ(Tensor(int8, {1}, {-3}).integer(0), -3);
  EXPECT_THROW(Tensor(float32, {2}, {1}), std::invalid_argument);
  EXPECT_THROW(Tensor(float32, {-1, -1}), std::invalid_argument);
  EXPECT_EQ(contiguous_strides({2, 0, 3}), Shape({3, 3, 1}));
  EXPECT_EQ(coordinates_of(7, {2, 2, 3}), Shape({1, 0, 1}));
}

}  // namespace
}  // namespace wf
