// Narrow floats against the toolkit's host functions, on every 16-bit value.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "tests/simulator/instructions/probe.hpp"

#if __has_include(<cuda_fp4.h>)
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#endif

namespace wf::sim::test {
namespace {

template <typename Value>
Value from_bits(std::uint64_t bits) {
  Value value;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

template <typename Value>
std::uint64_t bits_of(const Value& value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

Words every_half() {
  Words values(1 << 16);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// As floats: every value of `Half`, the tie above it, and that tie's neighbours.
template <typename Half>
Words around_every() {
  const std::uint64_t half_step = std::is_same_v<Half, __half> ? 1 << 12 : 1 << 15;
  Words values;
  for (const std::uint64_t bits : every_half()) {
    const float value = from_bits<Half>(bits);
    const float next = from_bits<Half>(bits + 1);
    const std::uint64_t tie =
        std::isfinite(next) ? bits_of(value / 2 + next / 2) : bits_of(value) + half_step;
    for (const std::uint64_t word : {bits_of(value), tie - 1, tie, tie + 1}) {
      values.push_back(word & 0xFFFFFFFF);
    }
  }
  return values;
}

template <typename Source, typename Convert>
void check(std::string_view form, const Words& sources, Convert convert) {
  const Words results = run_form(form, sources);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const std::uint64_t expected = bits_of(convert(from_bits<Source>(sources[i])));
    if (results[i] == expected) continue;
    FAIL() << form << std::hex << " of " << sources[i] << ": " << results[i] << ", not "
           << expected;
  }
}

TEST(ToolkitConversion, Half) {
  const Words all = every_half();
  check<__half>("cvt.f32.f16", all, __half2float);
  check<__half>("cvt.rzi.s32.f16", all, __half2int_rz);
  check<__half>("cvt.rzi.u32.f16", all, __half2uint_rz);
  check<__half>("cvt.rzi.s16.f16", all, __half2short_rz);
  check<__half>("cvt.rzi.u8.f16", all, __half2uchar_rz);
  check<__half>("cvt.rzi.s64.f16", all, __half2ll_rz);
  check<__half>("cvt.rzi.u64.f16", all, __half2ull_rz);
  check<short>("cvt.rn.f16.s16", all, __short2half_rn);
  check<short>("cvt.rm.f16.s16", all, __short2half_rd);
  check<unsigned short>("cvt.rp.f16.u16", all, __ushort2half_ru);

  const Words floats = around_every<__half>();
  check<float>("cvt.rn.f16.f32", floats, __float2half_rn);
  check<float>("cvt.rz.f16.f32", floats, __float2half_rz);
  check<float>("cvt.rm.f16.f32", floats, __float2half_rd);
  check<float>("cvt.rp.f16.f32", floats, __float2half_ru);
}

TEST(ToolkitConversion, Bfloat16) {
  const Words all = every_half();
  check<__nv_bfloat16>("cvt.f32.bf16", all, __bfloat162float);
  check<__nv_bfloat16>("cvt.rzi.s32.bf16", all, __bfloat162int_rz);
  check<__nv_bfloat16>("cvt.rzi.u16.bf16", all, __bfloat162ushort_rz);
  check<__nv_bfloat16>("cvt.rzi.s64.bf16", all, __bfloat162ll_rz);
  check<short>("cvt.rn.bf16.s16", all, __short2bfloat16_rn);

  const Words floats = around_every<__nv_bfloat16>();
  check<float>("cvt.rn.bf16.f32", floats, __float2bfloat16_rn);
  check<float>("cvt.rz.bf16.f32", floats, __float2bfloat16_rz);
  check<float>("cvt.rm.bf16.f32", floats, __float2bfloat16_rd);
  check<float>("cvt.rp.bf16.f32", floats, __float2bfloat16_ru);
}

/// Every 16-bit value in the low half, beside some other in the high half.
Words every_pair() {
  Words values = every_half();
  for (std::uint64_t& value : values) value |= (value * 40503 & 0xFFFF) << 16;
  return values;
}

TEST(ToolkitConversion, EightBitFloats) {
  for (const auto& [name, kind] :
       {std::pair{"e4m3x2", __NV_E4M3}, std::pair{"e5m2x2", __NV_E5M2}}) {
    check<__half2_raw>(std::string("cvt.rn.satfinite.") + name + ".f16x2", every_pair(),
                       [&](auto a) { return __nv_cvt_halfraw2_to_fp8x2(a, __NV_SATFINITE, kind); });
    check<__nv_fp8x2_storage_t>(std::string("cvt.rn.f16x2.") + name, every_half(),
                                [&](auto a) { return __nv_cvt_fp8x2_to_halfraw2(a, kind); });
  }
}

#if __has_include(<cuda_fp4.h>)
TEST(ToolkitConversion, MicroscalingFormats) {
  Words pairs;
  for (const std::uint64_t bits : every_half()) pairs.insert(pairs.end(), {0, bits << 16});
  const auto check_low = [&](std::string_view form, auto convert) {
    const Words results = run_form(form, pairs);
    for (std::size_t i = 0; i < results.size(); ++i) {
      ASSERT_EQ(results[i], convert(from_bits<float>(pairs[2 * i + 1]))) << form << " of " << i;
    }
  };
  check_low("cvt.rn.satfinite.e2m1x2.f32",
            [](float a) { return __nv_cvt_float_to_fp4(a, __NV_E2M1, cudaRoundNearest); });
  check_low("cvt.rn.satfinite.e2m3x2.f32",
            [](float a) { return __nv_cvt_float_to_fp6(a, __NV_E2M3, cudaRoundNearest); });
  check_low("cvt.rn.satfinite.e3m2x2.f32",
            [](float a) { return __nv_cvt_float_to_fp6(a, __NV_E3M2, cudaRoundNearest); });
  check_low("cvt.rz.ue8m0x2.f32",
            [](float a) { return __nv_cvt_float_to_e8m0(a, __NV_NOSAT, cudaRoundZero); });
  check_low("cvt.rp.satfinite.ue8m0x2.f32",
            [](float a) { return __nv_cvt_float_to_e8m0(a, __NV_SATFINITE, cudaRoundPosInf); });
  check<__nv_fp8x2_storage_t>("cvt.rn.bf16x2.ue8m0x2", every_half(), __nv_cvt_e8m0x2_to_bf162raw);
}
#endif

}  // namespace
}  // namespace wf::sim::test
