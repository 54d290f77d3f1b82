// mma on narrow floats, with block scales placed by the manual's figures.
#include <gtest/gtest.h>

#include <bit>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

const Scene scene{.target = "sm_120a"};

unsigned bits_of(float value) { return std::bit_cast<unsigned>(value); }

TEST(NarrowMma, AnE2m1LiesInTheMiddleOfItsByte) {
  // 32 products of 1.5 and -2, added to 1.
  expect_out(R"(mov.b32 %r0, 0x0C0C0C0C; mov.b32 %r1, 0x30303030; mov.b32 %r2, 0f3F800000;
      mma.sync.aligned.kind::f8f6f4.m16n8k32.row.col.f32.e2m1.e2m3.f32 {%r4, %r5, %r6, %r7}, {%r0, %r0, %r0, %r0}, {%r1, %r1}, {%r2, %r2, %r2, %r2};
      st.global.b32 [%my_out], %r7;)",
             scene, [](unsigned /*lane*/) { return bits_of(-95); });
}

TEST(NarrowMma, SixBitElementsInSharedMemorySpanBytes) {
  // Every row of A and B is the same two granules, each of sixteen e2m3 of -3.
  expect_out(R"(.shared .align 128 .b8 rows[128]; .shared .align 8 .b64 bar;
      setp.eq.u32 %p0, %t, 0; setp.lt.u32 %p1, %t, 8; setp.ne.u32 %p2, %t, %t;
      tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tile], 32;
      mad.lo.u32 %r0, %t, 16, rows;
      @%p1 st.shared.v4.b32 [%r0], {0x34D34D34, 0x4D34D34D, 0xD34D34D3, 0};
      @%p0 mbarrier.init.shared.b64 [bar], 1; bar.sync 0; fence.proxy.async;
      ld.shared.u32 %r8, [tile]; mov.b32 %r7, 0x08020D90;
      mov.u32 %r1, rows; bfe.u32 %r1, %r1, 4, 14; cvt.u64.u32 %rd0, %r1;
      @%p0 tcgen05.mma.cta_group::1.kind::f8f6f4 [%r8], %rd0, %rd0, %r7, %p2;
      @%p0 tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [bar];
      wait: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra wait;
      tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r4}, [%r8]; tcgen05.wait::ld.sync.aligned;
      tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r8, 32;
      st.global.b32 [%my_out], %r4;)",
             {.target = "sm_100a"}, [](unsigned /*lane*/) { return bits_of(32 * 9); });
}

TEST(NarrowMma, SelectorsPickTheLanesAndBytesOfTheScales) {
  // Bytes 2 and 3 of each lane's scales are 2^lane and 1. A is 1, and B is 1 and then 0 along k.
  expect_out(R"(mov.b32 %r0, 0x22222222; mov.b32 %r2, 0; mad.lo.u32 %r3, %lane, 0x10000, 0x7F7FFFFF;
      mma.sync.aligned.kind::mxf4.block_scale.scale_vec::2X.m16n8k64.row.col.f32.e2m1.e2m1.f32.ue8m0 {%r4, %r5, %r6, %r7}, {%r0, %r0, %r0, %r0}, {%r0, %r2}, {%r2, %r2, %r2, %r2}, %r3, {2, 1}, %r3, {2, 2};
      st.global.b32 [%my_out], %r7;)",
             scene, [](unsigned lane) {
               const unsigned of_row = lane / 4 * 4 + 3;
               const unsigned of_column = (lane % 4 * 2 + 1) * 4 + 2;
               return bits_of(32) + ((of_row + of_column) << 23);
             });
}

TEST(NarrowMma, NeedsItsTarget) {
  Rig rig(
      "mma.sync.aligned.kind::f8f6f4.m16n8k32.row.col.f16.e2m1.e2m1.f16 {%r0, %r1}, {%r2, %r2, "
      "%r2, %r2}, {%r2, %r2}, {%r0, %r1};");
  EXPECT_EQ(rig.run().value().kind, FaultKind::unsupported);
}

}  // namespace
}  // namespace wf::sim::test
