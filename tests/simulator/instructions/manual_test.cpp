// The PTX manual's examples and special cases, and values worked out from its pseudocode.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <limits>

#include "tests/simulator/instructions/probe.hpp"

namespace wf::sim::test {
namespace {

struct Example {
  std::string_view form;
  Words sources;
  std::uint64_t result;
};

void check(std::initializer_list<Example> examples) {
  for (const auto& [form, sources, result] : examples) {
    const std::uint64_t actual = result_of(form, sources);
    EXPECT_EQ(actual, result) << form << " of " << testing::PrintToString(sources) << " gave 0x"
                              << std::hex << actual;
  }
}

constexpr std::uint64_t s32(std::int32_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint64_t s64(std::int64_t value) { return value; }
constexpr std::uint64_t f32(float value) { return std::bit_cast<std::uint32_t>(value); }
constexpr std::uint64_t f64(double value) { return std::bit_cast<std::uint64_t>(value); }

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr std::uint64_t some_nan = 0xFFC00123;
constexpr std::uint64_t canonical_nan = 0x7FFFFFFF;
constexpr std::uint64_t subnormal = 0x00000010;
constexpr std::uint64_t minus_subnormal = 0x80000010;

TEST(Manual, IntegerArithmetic) {
  check({
      {"add.u16", {0xFFFF, 2}, 1},
      {"add.sat.s32", {0x7FFFFFFF, 1}, 0x7FFFFFFF},
      {"sub.sat.s32", {s32(-2), 0x7FFFFFFF}, 0x80000000},
      {"add.s16x2", {0x0001FFFF, 0x00010001}, 0x00020000},
      {"max.relu.s16x2", {0xFFFE0005, 0xFFFF8000}, 0x00000005},
      {"min.relu.s32", {s32(-4), 3}, 0},
      {"min.u32", {s32(-1), 3}, 3},
      {"min.s16", {0x8000, 3}, 0x8000},
      {"max.s64", {s64(-1), 3}, 3},
      {"mul.hi.u32", {0xFFFFFFFF, 0xFFFFFFFF}, 0xFFFFFFFE},
      {"mul.hi.s32", {s32(-2), 3}, s32(-1)},
      {"mul.hi.u16", {0xFFFF, 0xFFFF}, 0xFFFE},
      {"mul.hi.u64", {~0ULL, ~0ULL}, ~0ULL - 1},
      {"mul.hi.s64", {1ULL << 63, 4}, s64(-2)},
      {"mul.wide.s16", {0xFFFE, 300}, s32(-600)},
      {"mul.wide.u32", {0xFFFFFFFF, 2}, 0x1FFFFFFFE},
      {"mad.wide.s32", {s32(-3), 5, 1}, s64(-14)},
      {"mad.lo.s32", {7, s32(-6), 2}, s32(-40)},
      {"mad.hi.sat.s32", {0x7FFFFFFF, 0x7FFFFFFF, 0x7FFFFFFF}, 0x7FFFFFFF},
      {"mul24.lo.s32", {0x55FFFFFF, 5}, s32(-5)},
      {"mul24.hi.u32", {0xFFFFFF, 0xFFFFFF}, 0xFFFFFE00},
      {"mad24.lo.u32", {0x1000002, 3, 4}, 10},
      {"sad.s32", {s32(-3), 4, 10}, 17},
      {"sad.u16", {3, 0xFFFF, 0}, 0xFFFC},
      {"abs.s16", {0xFFFB}, 5},
      {"abs.s32", {0x80000000}, 0x80000000},
      {"neg.s64", {5}, s64(-5)},
      {"dp4a.s32.u32", {0xFF020304, 0xFF010101, 100}, s32(100 - 255 + 9)},
      {"dp2a.hi.u32.s32", {0xFFFF0002, 0xFF037777, 0}, s32(2 * 3 - 65535)},
  });
}

TEST(Manual, DivisionTruncatesAndNeverTraps) {
  check({
      {"div.s32", {s32(-7), 2}, s32(-3)},
      {"rem.s32", {s32(-7), 2}, s32(-1)},
      {"div.u32", {0xFFFFFFFF, 0xFFFFFFFE}, 1},
      {"div.u32", {0xFFFFFFFE, 0xFFFFFFFF}, 0},
      {"div.u32", {0xFFFFFFFF, 1}, 0xFFFFFFFF},
      {"rem.u64", {~0ULL, 10}, 5},
      {"div.s16", {0xFFF9, 0xFFFE}, 3},
      {"div.s32", {0x80000000, s32(-1)}, 0x80000000},
      {"div.s64", {1ULL << 63, s64(-1)}, 1ULL << 63},
      {"rem.s64", {1ULL << 63, s64(-1)}, 0},
  });
  for (const auto* form : {"div.s32", "rem.u32", "div.u64", "rem.s64", "div.u16"}) {
    EXPECT_NO_THROW(result_of(form, {5, 0})) << form;
  }
}

// The last source sets the flag beforehand: from its top bit for sums, and when it is below 9 for
// differences.
TEST(Manual, CarryChains) {
  check({
      {"addc.u32", {1, 2, 0x80000000}, 4},
      {"add.cc.u32", {1, 2, 0x80000000}, 3},
      {"add.cc.u32/flag", {0xFFFFFFFF, 1, 0}, 1},
      {"add.cc.u32/flag", {0xFFFFFFFF, 0, 0x80000000}, 0},
      {"addc.cc.u64/flag", {~0ULL, 0, 0x80000000}, 1},
      {"addc.cc.u32/flag", {5, 0xFFFFFFFF, 0x80000000}, 1},
      {"subc.u32", {5, 2, 0}, 2},
      {"sub.cc.s32/flag", {1, 2, 9}, s32(-1)},
      {"subc.cc.u32/flag", {2, 2, 0}, s32(-1)},
      {"subc.cc.u32/flag", {2, 2, 9}, 0},
      {"madc.hi.u32", {0xFFFFFFFF, 2, 10, 0x80000000}, 12},
      {"mad.lo.cc.u32/flag", {0xFFFFFFFF, 1, 1, 0}, 1},
  });
}

TEST(Manual, LogicAndShifts) {
  check({
      {"xor.pred", {1, 1}, 0},
      {"not.pred", {0}, 1},
      {"cnot.b16", {0}, 1},
      {"lop3.b32/lopsided", {0xF0, 0xCC, 0xAA}, 0x1A},
      {"lop3.b32/majority", {0xF0F0F0F0, 0xCCCCCCCC, 0xAAAAAAAA}, 0xE8E8E8E8},
      {"lop3.or.b32", {1, 1, 2, 0}, 0},
      {"lop3.and.b32", {1, 1, 3, 1}, 1},
      {"shl.b32", {1, 32}, 0},
      {"shl.b16", {1, 16}, 0},
      {"shl.b64", {1, 63}, 1ULL << 63},
      {"shr.u16", {0x8000, 15}, 1},
      {"shr.s16", {0x8000, 99}, 0xFFFF},
      {"shr.s32", {0x80000000, 256}, 0xFFFFFFFF},
      {"shr.u64", {~0ULL, 64}, 0},
      {"shf.l.wrap.b32", {0x12345678, 0x12345678, 36}, 0x23456781},
      {"shf.l.clamp.b32", {1, 2, 40}, 1},
      {"shf.l.wrap.b32", {1, 2, 32}, 2},
      {"shf.r.clamp.b32", {1, 2, 40}, 2},
      {"shf.r.wrap.b32", {0x10, 0x1, 4}, 0x10000001},
  });
}

TEST(Manual, BitFields) {
  check({
      {"popc.b64", {0xF00000000000000F}, 8},
      {"clz.b32", {0}, 32},
      {"clz.b64", {1}, 63},
      {"brev.b32", {0x00000003}, 0xC0000000},
      {"bfind.u32", {0}, 0xFFFFFFFF},
      {"bfind.s32", {s32(-1)}, 0xFFFFFFFF},
      {"bfind.s64", {s64(-9)}, 3},
      {"bfind.shiftamt.u32", {0x100}, 23},
      {"fns.b32", {0xAAAAAAAA, 3, 1}, 3},
      {"fns.b32", {0xAAAAAAAA, 3, s32(-1)}, 3},
      {"fns.b32", {0xAAAAAAAA, 2, 1}, 3},
      {"fns.b32", {0xAAAAAAAA, 2, s32(-1)}, 1},
      {"fns.b32", {0xAAAAAAAA, 2, 0}, 0xFFFFFFFF},
      {"fns.b32", {0xAAAAAAAA, 0, 17}, 0xFFFFFFFF},
      {"bfe.u32", {0x12345678, 0x108, 8}, 0x56},
      {"bfe.s32", {0x00000F00, 8, 4}, 0xFFFFFFFF},
      {"bfe.s32", {0x80000000, 28, 8}, 0xFFFFFFF8},
      {"bfe.s32", {0x80000000, 40, 1}, 0xFFFFFFFF},
      {"bfe.s64", {~0ULL, 4, 0}, 0},
      {"bfi.b32", {0xFF, 0x12345678, 28, 8}, 0xF2345678},
      {"bfi.b32", {0xFF, 7, 32, 8}, 7},
      {"bfi.b64", {0xAB, 0, 32, 32}, 0xAB00000000},
      {"szext.wrap.u32", {0xFFFFFFFF, 0}, 0},
      {"szext.wrap.s32", {0x18, 36}, 0xFFFFFFF8},
      {"szext.clamp.s32", {0x18, 36}, 0x18},
      {"bmsk.wrap.b32", {1, 2}, 6},
      {"bmsk.clamp.b32", {4, 32}, 0xFFFFFFF0},
      {"bmsk.clamp.b32", {32, 1}, 0},
      {"bmsk.wrap.b32", {4, 32}, 0},
      {"prmt.b32", {0x83221100, 0x77665544, 0xFFFF7B41}, 0x77FF4411},
      {"prmt.b32.f4e", {0x33221100, 0x77665544, 1}, 0x44332211},
      {"prmt.b32.b4e", {0x33221100, 0x77665544, 0}, 0x55667700},
      {"prmt.b32.ecl", {0x33221100, 0x77665544, 6}, 0x33222222},
      {"prmt.b32.rc16", {0x33221100, 0x77665544, 3}, 0x33223322},
      {"mov.b64/pack4", {1, 2, 3, 4}, 0x0004000300020001},
      {"mov.b64/unpack4", {0x0004000300020001}, 3},
      {"mov.b32/unpack", {0xABCD0123}, 0xABCD},
      {"vabsdiff4.u32.u32.u32.add", {0x00FF0102, 0xFF000201, 10}, 522},
      {"vadd4.s32.s32.s32.sat", {0x7F8001FF, 0x01FF01FF, 0}, 0x7F8002FE},
      {"vavrg2.s32.s32.s32", {0xFFFF0001, 0xFFFE0002, 0}, 0xFFFE0002},
      {"vset4.s32.s32.lt", {0x80000102, 0x00000201, 0}, 0x01000100},
  });
}

TEST(Manual, FloatModifiers) {
  check({
      {"add.f32", {some_nan, f32(1)}, canonical_nan},
      {"mul.f32", {f32(inf), 0}, canonical_nan},
      {"add.f32", {subnormal, subnormal}, 2 * subnormal},
      {"add.ftz.f32", {minus_subnormal, minus_subnormal}, f32(-0.0F)},
      {"mul.ftz.f32", {f32(-0x1p-100F), f32(0x1p-30F)}, f32(-0.0F)},
      {"add.sat.f32", {f32(0.75F), f32(0.75F)}, f32(1)},
      {"add.sat.f32", {some_nan, 0}, 0},
      {"fma.rn.sat.f32", {f32(-1), f32(1), 0}, 0},
      {"sub.rm.f32", {f32(1), f32(1)}, f32(-0.0F)},
      {"neg.ftz.f32", {subnormal}, f32(-0.0F)},
      {"abs.f64", {f64(-2)}, f64(2)},
      {"copysign.f32", {f32(-1), f32(3)}, f32(-3)},
      {"testp.normal.f32", {0}, 1},
      {"testp.subnormal.f32", {subnormal}, 1},
      {"testp.finite.f64", {f64(inf)}, 0},
      {"min.f32", {some_nan, f32(2)}, f32(2)},
      {"max.f32", {f32(2), some_nan}, f32(2)},
      {"max.f32", {some_nan, some_nan}, canonical_nan},
      {"min.NaN.f32", {f32(2), some_nan}, canonical_nan},
      {"min.f32", {0, f32(-0.0F)}, f32(-0.0F)},
      {"max.f64", {f64(-0.0), 0}, 0},
      {"min.xorsign.abs.f32", {f32(-5), f32(2)}, f32(-2)},
      {"max.abs.f32/three", {f32(1), f32(-5), f32(2)}, f32(5)},
  });
}

TEST(Manual, SpecialCasesOfApproximations) {
  check({
      {"rcp.approx.f32", {f32(-0.0F)}, f32(-inf)},
      {"rcp.approx.ftz.f32", {subnormal}, f32(inf)},
      {"sqrt.approx.f32", {f32(-0.0F)}, f32(-0.0F)},
      {"sqrt.approx.f32", {f32(-1)}, canonical_nan},
      {"rsqrt.approx.f32", {f32(-0.0F)}, f32(-inf)},
      {"rsqrt.approx.f64", {f64(inf)}, 0},
      {"div.approx.f32", {f32(-3), f32(0x1p127F)}, f32(-0.0F)},
      {"div.approx.f32", {f32(inf), f32(0x1p127F)}, canonical_nan},
      {"div.full.f32", {f32(0x1p127F), f32(0x1p127F)}, f32(1)},
      {"ex2.approx.f32", {f32(-inf)}, 0},
      {"ex2.approx.f32", {f32(inf)}, f32(inf)},
      {"ex2.approx.f32", {some_nan}, canonical_nan},
      {"ex2.approx.f32", {f32(-149)}, 1},
      {"ex2.approx.ftz.f32", {f32(-127)}, 0},
      {"lg2.approx.f32", {f32(-0.0F)}, f32(-inf)},
      {"lg2.approx.ftz.f32", {subnormal}, f32(-inf)},
      {"sin.approx.f32", {f32(-0.0F)}, f32(-0.0F)},
      {"cos.approx.f32", {f32(inf)}, canonical_nan},
      {"tanh.approx.f32", {subnormal}, subnormal},
      {"tanh.approx.f16x2", {0xFC007C00}, 0xBC003C00},
      {"ex2.approx.ftz.bf16", {0x8001}, 0x3F80},
      {"rcp.approx.ftz.f64", {f64(4) + 0xFFFFFFFF}, f64(0.25)},
      {"rcp.approx.ftz.f64", {0xFFF8000000000001}, 0x7FFFFFFF00000000},
      {"rsqrt.approx.ftz.f64", {0x8000100000000000}, f64(-inf)},
  });
}

TEST(Manual, HalfModifiers) {
  check({
      {"add.f16x2", {0x3C004000, 0x3C004200}, 0x40004500},
      {"add.f16", {0x7C00, 0xFC00}, 0x7FFF},
      {"add.ftz.f16x2", {0x80010400, 0x80018001}, 0x80000400},
      {"mul.sat.f16x2", {0x7E004000, 0x3C004000}, 0x00003C00},
      {"fma.rn.relu.bf16x2", {0xBF807FC0, 0x3F803F80, 0}, 0x00007FFF},
      {"neg.bf16x2", {0x80003F80}, 0x0000BF80},
      {"abs.f16", {0xBC00}, 0x3C00},
      {"min.f16x2", {0x7E000000, 0xBC008000}, 0xBC008000},
      {"max.bf16x2", {0xBF807FC1, 0xC0007FC2}, 0xBF807FFF},
      {"max.NaN.bf16", {0x3F80, 0x7FC1}, 0x7FFF},
      {"max.xorsign.abs.f16", {0xC000, 0x3C00}, 0xC000},
  });
}

TEST(Manual, ComparisonsFollowTheirTables) {
  // For a < b, a == b, a > b and a NaN.
  const std::pair<std::string, Words> tables[] = {
      {"eq", {0, 1, 0, 0}},  {"ne", {1, 0, 1, 0}},  {"lt", {1, 0, 0, 0}},  {"le", {1, 1, 0, 0}},
      {"gt", {0, 0, 1, 0}},  {"ge", {0, 1, 1, 0}},  {"equ", {0, 1, 0, 1}}, {"neu", {1, 0, 1, 1}},
      {"ltu", {1, 0, 0, 1}}, {"leu", {1, 1, 0, 1}}, {"gtu", {0, 0, 1, 1}}, {"geu", {0, 1, 1, 1}},
      {"num", {1, 1, 1, 0}}, {"nan", {0, 0, 0, 1}}};
  for (const auto& [name, table] : tables) {
    const std::string form = "setp." + name;
    SCOPED_TRACE(form);
    EXPECT_EQ(run_form(form + ".f32", {f32(-1), 0, f32(-0.0F), 0, 1, 0, some_nan, 0}), table);
    EXPECT_EQ(run_form(form + ".f64", {f64(-1), 0, f64(-0.0), 0, 1, 0, 0, ~0ULL}), table);
    EXPECT_EQ(run_form(form + ".f16", {0xBC00, 0, 0x8000, 0, 1, 0, 0x7E00, 0}), table);
    EXPECT_EQ(run_form(form + ".bf16", {0xBF80, 0, 0x8000, 0, 0x7E00, 0, 0x7FC0, 0}), table);
    if (name.size() > 2) continue;
    const Words ordered(table.begin(), table.end() - 1);
    for (const std::string bits : {"16", "32", "64"}) {
      EXPECT_EQ(run_form(fmt::format("{}.s{}", form, bits), {~0ULL, 1, 5, 5, 1, ~0ULL}), ordered);
      EXPECT_EQ(run_form(fmt::format("{}.u{}", form, bits), {1, ~0ULL, 5, 5, ~0ULL, 1}), ordered);
    }
  }
}

TEST(Manual, SetAndSelect) {
  check({
      {"setp.hs.u32", {s32(-1), 1}, 1},
      {"setp.eq.ftz.f32", {subnormal, 0}, 1},
      {"setp.lt.f32/second", {some_nan, 0}, 1},
      {"setp.lt.f16x2/second", {0x3C004000, 0x40003C00}, 1},
      {"setp.lt.and.s32", {1, 2, 0}, 0},
      {"setp.lt.xor.s32/second", {2, 1, 1}, 1},
      {"set.lt.u32.s32", {s32(-1), 0}, 0xFFFFFFFF},
      {"set.lt.f32.f64", {f64(1), f64(2)}, f32(1)},
      {"set.eq.bf16.u16", {3, 3}, 0x3F80},
      {"set.nan.f16.f16", {0x7E00, 0}, 0x3C00},
      {"set.gt.f16x2.f16x2", {0x40003C00, 0x3C004000}, 0x3C000000},
      {"set.le.u32.f16x2", {0x40003C00, 0x3C004000}, 0x0000FFFF},
      {"selp.f32", {some_nan, 0, 1}, some_nan},
      {"selp.b64", {1, 2, 0}, 2},
      {"slct.b32.s32", {1, 2, 0}, 1},
      {"slct.b32.f32", {1, 2, f32(-0.0F)}, 1},
      {"slct.b32.f32", {1, 2, canonical_nan}, 2},
      {"slct.ftz.b32.f32", {1, 2, minus_subnormal}, 1},
  });
}

TEST(Manual, Conversions) {
  check({
      {"cvt.s64.s8", {0x80}, s64(-128)},
      {"cvt.u64.s32", {s32(-1)}, ~0ULL},
      {"cvt.s64.u32", {0xFFFFFFFF}, 0xFFFFFFFF},
      {"cvt.u16.u64", {0x123456789}, 0x6789},
      {"cvt.u16.s8/wider", {0x80}, 0xFF80},
      {"cvt.s8.u16/wider", {0x180}, s64(-128)},
      {"cvt.s32.s64/wider", {0x180000000}, s64(INT32_MIN)},
      {"cvt.sat.u8.s32", {s32(-5)}, 0},
      {"cvt.sat.s16.u32", {0xFFFFFFFF}, 0x7FFF},
      {"cvt.sat.s64.u64", {~0ULL}, INT64_MAX},
      {"cvt.rni.s32.f32", {f32(2.5F)}, 2},
      {"cvt.rmi.s32.f32", {minus_subnormal}, s32(-1)},
      {"cvt.rmi.ftz.s32.f32", {minus_subnormal}, 0},
      {"cvt.rzi.s32.f32", {f32(0x1p31F)}, INT32_MAX},
      {"cvt.rzi.s32.f32", {f32(-inf)}, 0x80000000},
      {"cvt.rzi.u32.f32", {f32(-1)}, 0},
      {"cvt.rpi.u8.f64", {f64(300)}, 255},
      {"cvt.rzi.u64.f32", {f32(inf)}, ~0ULL},
      {"cvt.rzi.s32.f32", {some_nan}, 0},
      {"cvt.rzi.u16.f16", {0x7E00}, 0},
      {"cvt.rzi.s64.f32", {some_nan}, 1ULL << 63},
      {"cvt.rzi.u32.f64", {~0ULL}, 0x80000000},
      {"cvt.rni.f32.f32", {f32(-0.5F)}, f32(-0.0F)},
      {"cvt.rpi.f64.f64", {f64(1.25)}, f64(2)},
      {"cvt.rmi.f16.f16", {0xBE00}, 0xC000},
      {"cvt.sat.f32.f32", {some_nan}, 0},
      {"cvt.ftz.f64.f32", {minus_subnormal}, f64(-0.0)},
      {"cvt.rn.ftz.f32.f64", {f64(0x1p-130)}, 0},
      {"cvt.rn.f16x2.f32", {f32(1), f32(2)}, 0x3C004000},
      {"cvt.rn.relu.bf16x2.f32", {f32(-1), some_nan}, 0x00007FFF},
      {"cvt.rn.satfinite.f16.f32", {f32(-inf)}, 0xFBFF},
      {"cvt.rna.tf32.f32", {0x3F801000}, 0x3F802000},
      {"cvt.rn.tf32.f32", {0x3F801000}, 0x3F800000},
      {"cvt.rn.satfinite.e4m3x2.f32", {f32(1000), some_nan}, 0x7E7F},
      {"cvt.rn.satfinite.e2m1x2.f32", {some_nan, f32(-1)}, 0x7A},
      {"cvt.pack.sat.s16.s32", {70000, s32(-2)}, 0x7FFFFFFE},
      {"cvt.pack.sat.u8.s32.b32", {300, s32(-2), 0x1234ABCD}, 0xABCDFF00},
  });
}

}  // namespace
}  // namespace wf::sim::test
