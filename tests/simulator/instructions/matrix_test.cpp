// mma and the matrix moves, with fragments placed by the manual's formulas.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cstdlib>

#include "tests/simulator/instructions/probe.hpp"

namespace wf::sim::test {
namespace {

using Word = std::uint32_t;

int a_at(unsigned row, unsigned k) {
  return static_cast<int>((row * 7 + k * 3 + row * k) % 15) - 7;
}
int b_at(unsigned k, unsigned column) { return static_cast<int>((k * k + column * 5) % 13) - 6; }
int c_at(unsigned row, unsigned column) { return static_cast<int>(row * 8 + column); }

Word f16(int value) { return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value)); }
Word f32(int value) { return std::bit_cast<Word>(static_cast<float>(value)); }
Word bf16(int value) { return f32(value) >> 16; }
Word e5m2(int value) { return f16(value) >> 8; }
Word e4m3(int value) {
  // Its exponent's bias is 8 less than f16's.
  const Word magnitude = value == 0 ? 0 : (f16(std::abs(value)) - (8 << 10)) >> 7;
  return (value < 0 ? 0x80 : 0) | magnitude;
}
Word integer(int value) { return value; }

template <int mask = -1>
int times(int a, int b) {
  return (a & mask) * (b & mask);
}
int differ(int a, int b) { return (a ^ b) & 1; }

/// One m16n8 product with four A and two B registers, and so `k` = 8 elements a register.
struct Product {
  std::string_view types;
  unsigned k;
  Word (*multiplicand)(int);
  Word (*accumulator)(int);
  /// What two elements add to the sum, once the type has cut them to its bits.
  int (*term)(int, int) = times<>;
};

/// For each lane: A's 4 registers, B's 2 and C's 4.
std::vector<Word> fragments(const Product& product) {
  const unsigned count = product.k / 8;
  const unsigned bits = 32 / count;
  std::vector<Word> words(32 * 10);
  for (unsigned lane = 0; lane < 32; ++lane) {
    const unsigned group = lane >> 2;
    const unsigned thread = lane % 4;
    const auto put = [&](unsigned first, unsigned i, int value) {
      words[lane * 10 + first + i / count] |= (product.multiplicand(value) & ~0U >> (32 - bits))
                                              << (i % count * bits);
    };
    for (unsigned i = 0; i < 4 * count; ++i) {
      const bool upper = i < count || (2 * count <= i && i < 3 * count);
      const unsigned k = thread * count + i % count + (i >= 2 * count ? product.k / 2 : 0);
      put(0, i, a_at(upper ? group : group + 8, k));
    }
    for (unsigned i = 0; i < 2 * count; ++i) {
      put(4, i, b_at(thread * count + i % count + (i >= count ? product.k / 2 : 0), group));
    }
    for (unsigned i = 0; i < 4; ++i) {
      words[lane * 10 + 6 + i] =
          product.accumulator(c_at(group + (i >= 2 ? 8 : 0), thread * 2 + i % 2));
    }
  }
  return words;
}

WarpRun run_mma(const Product& product, std::string_view before = "") {
  std::string code = "mad.wide.u32 in,lane,40,in; mad.wide.u32 out,lane,16,out;";
  for (int i = 0; i < 10; ++i) code += fmt::format("ld.global.b32 r{},[in+{}];", i, 4 * i);
  code += fmt::format(
      "{} mma.sync.aligned.m16n8k{}.row.col.{} {{r6,r7,r8,r9}},{{r0,r1,r2,r3}},{{r4,r5}},"
      "{{r6,r7,r8,r9}}; st.global.v4.b32 [out],{{r6,r7,r8,r9}};",
      before, product.k, product.types);
  return run_warp(code, fragments(product), 128);
}

const Product half_product{"f32.f16.f16.f32", 16, f16, f32};

TEST(Mma, MultipliesEachElementType) {
  for (const Product& product : {half_product,
                                 {"f32.bf16.bf16.f32", 16, bf16, f32},
                                 {"f32.tf32.tf32.f32", 8, f32, f32},
                                 {"f32.e4m3.e4m3.f32", 32, e4m3, f32},
                                 {"f32.e5m2.e5m2.f32", 32, e5m2, f32},
                                 {"s32.s8.s8.s32", 32, integer, integer},
                                 {"s32.s4.s4.s32", 64, integer, integer},
                                 {"s32.u8.u8.s32", 32, integer, integer, times<0xFF>},
                                 {"s32.u4.u4.s32", 64, integer, integer, times<0xF>},
                                 {"s32.b1.b1.s32.and.popc", 256, integer, integer, times<1>},
                                 {"s32.b1.b1.s32.xor.popc", 256, integer, integer, differ}}) {
    std::vector<Word> expected;
    for (unsigned i = 0; i < 128; ++i) {
      const unsigned row = i / 16 + (i % 4 >= 2 ? 8 : 0);
      const unsigned column = i / 4 % 4 * 2 + i % 2;
      int sum = c_at(row, column);
      for (unsigned k = 0; k < product.k; ++k) sum += product.term(a_at(row, k), b_at(k, column));
      expected.push_back(product.accumulator(sum));
    }
    const WarpRun run = run_mma(product);
    EXPECT_FALSE(run.fault) << run.fault->message;
    EXPECT_EQ(run.out, expected) << product.types;
  }
}

TEST(Mma, AnUndefinedElementSpoilsOnlyItsRow) {
  const WarpRun run =
      run_mma(half_product, ".reg .pred p; setp.eq.u32 p,lane,5; @p ld.global.b32 r0,[in+1280];");
  for (unsigned i = 0; i < 128; ++i) {
    const bool in_row_1 = i / 16 == 1 && i % 4 < 2;
    EXPECT_EQ(run.states[4 * i] != ByteState::defined, in_row_1) << i;
  }
}

TEST(Mma, NeedsTheWholeWarp) {
  const WarpRun run = run_mma(half_product, ".reg .pred p; setp.eq.u32 p,lane,5; @p ret;");
  ASSERT_TRUE(run.fault);
  EXPECT_EQ(run.fault->kind, FaultKind::sync);
}

/// Element (row, column) of matrix j is 64j + 8 row + column.
std::vector<Word> numbered_matrices() {
  std::vector<Word> words(128);
  for (Word i = 0; i < 128; ++i) words[i] = 2 * i | (2 * i + 1) << 16;
  return words;
}

/// Lane i's four registers, which are `code`'s r0 to r3. Row i of `tile` is at r9.
std::vector<Word> registers_after(std::string_view code) {
  const WarpRun run = run_warp(fmt::format(R"(.shared .align 16 .b8 tile[512];
      mad.wide.u32 in,lane,16,in; mad.wide.u32 out,lane,16,out;
      mov.u32 r9,tile; mad.lo.u32 r9,lane,16,r9;
      ld.global.v4.b32 {{r0,r1,r2,r3}},[in]; st.shared.v4.b32 [r9],{{r0,r1,r2,r3}}; bar.warp.sync -1;
      {}; st.global.v4.b32 [out],{{r0,r1,r2,r3}};)",
                                           code),
                               numbered_matrices(), 128);
  EXPECT_FALSE(run.fault) << run.fault->message;
  return run.out;
}

TEST(MatrixMoves, LdmatrixGivesEachLaneTwoElementsOfEachMatrix) {
  const auto plain = registers_after("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {r0,r1,r2,r3},[r9]");
  const auto transposed =
      registers_after("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {r0,r1,r2,r3},[r9]");
  const auto moved = registers_after(
      "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r0},[r9]; movmatrix.sync.aligned.m8n8.trans.b16 "
      "r0,r0");
  for (Word i = 0; i < 128; ++i) {
    const Word lane = i / 4;
    const Word along = 64 * (i % 4) + 8 * (lane / 4) + 2 * (lane % 4);
    const Word down = 64 * (i % 4) + 8 * 2 * (lane % 4) + lane / 4;
    EXPECT_EQ(plain[i], along | (along + 1) << 16);
    EXPECT_EQ(transposed[i], down | (down + 8) << 16);
    if (i % 4 == 0) EXPECT_EQ(moved[i], transposed[i]);
  }
}

TEST(MatrixMoves, StmatrixUndoesLdmatrix) {
  for (const std::string_view trans : {"", ".trans"}) {
    EXPECT_EQ(registers_after(fmt::format(R"(
        ldmatrix.sync.aligned.m8n8.x4{0}.shared.b16 {{r4,r5,r6,r7}},[r9];
        st.shared.v4.b32 [r9],{{lane,lane,lane,lane}}; bar.warp.sync -1;
        stmatrix.sync.aligned.m8n8.x4{0}.shared.b16 [r9],{{r4,r5,r6,r7}};
        ld.shared.v4.b32 {{r0,r1,r2,r3}},[r9])",
                                          trans)),
              numbered_matrices());
  }
}

}  // namespace
}  // namespace wf::sim::test
