// A matrix product in a pipeline of two stages, for Hopper and for Blackwell, and the faults that
// such kernels have. Four warps multiply, and a fifth copies tiles of 8-bit integers from `in`.
#include <gmock/gmock.h>

#include <initializer_list>
#include <string_view>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

using testing::HasSubstr;

constexpr unsigned steps = 4;

/// A stage has 64 by 32 of A, and then 8 by 32 of B. In step %r0, %r1 is the stage, %r2 its `full`
/// barrier, %r3 the phase, and %rd0 and %rd1 the descriptors. `empty` lies 16 bytes after `full`.
std::string pipeline(std::string_view before, std::string_view multiply, std::string_view after) {
  const std::string stage = R"(and.b32 %r4, %r0, 1; mad.lo.u32 %r1, %r4, 2304, stages;
      mad.lo.u32 %r2, %r4, 8, bars; shr.u32 %r3, %r0, 1;
)";
  return R"(.shared .align 128 .b8 stages[4608]; .shared .align 8 .b64 bars[5]; .reg .b32 d<8>;
      setp.eq.u32 %p0, %t, 0; mov.u32 %r0, 0;
      @%p0 mbarrier.init.shared.b64 [bars], 1; @%p0 mbarrier.init.shared.b64 [bars + 8], 1;
      @%p0 mbarrier.init.shared.b64 [bars + 16], 1; @%p0 mbarrier.init.shared.b64 [bars + 24], 1;
      @%p0 mbarrier.init.shared.b64 [bars + 32], 1; bar.sync 0;
      setp.lt.u32 %p1, %warp, 4; @%p1 bra consumer;
      elect.sync _|%p0, -1; @!%p0 ret;
      produce: )" +
         stage + R"(xor.b32 %r3, %r3, 1;
      is_empty: mbarrier.try_wait.parity.shared.b64 %p1, [%r2 + 16], %r3; @!%p1 bra is_empty;
      mbarrier.arrive.expect_tx.shared.b64 _, [%r2], 2304; mad.wide.u32 %rd0, %r0, 256, %in;
      cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%rd0], 2304, [%r2];
      add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 4; @%p1 bra produce; ret;
      consumer: )" +
         std::string(before) + R"(
      consume: )" +
         stage + R"(bfe.u32 %r4, %r1, 4, 14; or.b32 %r4, %r4, 0x80000; mov.b32 %r5, 0x4010;
      mov.b64 %rd0, {%r4, %r5}; add.u64 %rd1, %rd0, 128; setp.ne.u32 %p2, %r0, 0;
      is_full: mbarrier.try_wait.parity.shared.b64 %p1, [%r2], %r3; @!%p1 bra is_full;
      )" +
         std::string(multiply) + R"(
      add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 4; @%p1 bra consume;
      )" +
         std::string(after) + R"(
      mad.lo.u32 d4, d1, 3, d0;
      mad.lo.u32 d4, d2, 5, d4; mad.lo.u32 d4, d3, 7, d4; st.global.u32 [%my_out], d4;)";
}

const std::string hopper = pipeline("", R"(wgmma.fence.sync.aligned;
      wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {d0, d1, d2, d3}, %rd0, %rd1, %p2;
      wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;
      xor.b32 %r2, %r2, 8; and.pred %p3, %p0, %p2; @%p3 mbarrier.arrive.shared.b64 _, [%r2 + 16];)",
                                    "wgmma.wait_group.sync.aligned 0;");

const std::string blackwell =
    pipeline(R"(setp.eq.u32 %p3, %warp, 0;
      @%p3 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tile], 32;
      bar.sync 1, 128; ld.shared.u32 %r8, [tile]; mov.b32 %r7, 0x04020020; @!%p0 bra is_done;)",
             R"(tcgen05.mma.cta_group::1.kind::i8 [%r8], %rd0, %rd1, %r7, %p2;
      tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [%r2 + 16];)",
             R"(tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [bars + 32];
      is_done: mbarrier.try_wait.parity.shared.b64 %p1, [bars + 32], 0; @!%p1 bra is_done;
      tcgen05.ld.sync.aligned.16x256b.x1.b32 {d0, d1, d2, d3}, [%r8];
      tcgen05.wait::ld.sync.aligned; bar.sync 1, 128;
      @%p3 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r8, 32;)");

const Scene on_hopper{.threads = 160};
const Scene on_blackwell{.threads = 160, .target = "sm_100a"};

/// Each core matrix is 8 rows of 16 bytes. The next along k is 128 bytes on, and the next rows 256.
unsigned element(unsigned first_byte, unsigned row, unsigned k) {
  const unsigned byte = first_byte + row / 8 * 256 + k / 16 * 128 + row % 8 * 16 + k % 16;
  return byte / 4 >> byte % 4 * 8 & 0xFF;
}

unsigned weighted_sum(unsigned thread) {
  unsigned sum = 0;
  for (unsigned i = 0; thread < 128 && i < 4; ++i) {
    const unsigned row = thread / 32 * 16 + thread % 32 / 4 + i / 2 * 8;
    const unsigned column = thread % 4 * 2 + i % 2;
    for (unsigned k = 0; k < 32 * steps; ++k) {
      sum += (2 * i + 1) * element(k / 32 * 256, row, k % 32) *
             element(k / 32 * 256 + 2048, column, k % 32);
    }
  }
  return sum;
}

/// Twins, of which the faulty one has `faulty` for `correct`. Its fault is at the lines with
/// `marks`.
std::string seeded(std::string text, const std::string& correct, const std::string& faulty,
                   std::initializer_list<std::string_view> marks) {
  text.replace(text.find(correct), correct.size(), "<<" + faulty + "||" + correct + ">>");
  text += '\n';
  for (const std::string_view mark : marks)
    text.insert(text.find('\n', text.find(mark)), " // fault");
  return text;
}

TEST(Pipeline, GivesTheProduct) {
  expect_out(hopper, on_hopper, weighted_sum);
  expect_out(blackwell, on_blackwell, weighted_sum);
}

TEST(Pipeline, AReadBeforeTheWaitThatCoversIt) {
  // The stage's barrier counts only A, so B arrives in the next phase.
  const std::string split =
      "2048, [%r2];\n cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%r1 + 2048], [%rd0 + 2048], 256, [%r2];";
  std::string text = hopper;
  text.replace(text.find("2304, [%r2];"), 12, split);
  EXPECT_THAT(
      expect_twins(FaultKind::race,
                   seeded(text, "[%r2], 2304", "[%r2], 2048", {"[%r1 + 2048]", "mma_async"}),
                   on_hopper),
      HasSubstr("no wait for its mbarrier comes first"));
  EXPECT_THAT(expect_twins(FaultKind::race, seeded(blackwell, "[bars + 32], 0;", "[bars], 0;", {}),
                           on_blackwell),
              HasSubstr("races with a tcgen05.mma that may still be writing it"));
}

TEST(Pipeline, AStageThatIsReusedWhileItIsRead) {
  EXPECT_THAT(
      expect_twins(FaultKind::race,
                   seeded(hopper, "aligned 1", "aligned 2", {"cp.async", "mma_async"}), on_hopper),
      HasSubstr("races with a wgmma that may still be reading it"));
  expect_twins(FaultKind::race,
               seeded(blackwell, "tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64",
                      "mbarrier.arrive.shared.b64 _,", {"cp.async", "tcgen05.mma"}),
               on_blackwell);
}

TEST(Pipeline, AWarpThatOnlyWaitsSeesEveryPhase) {
  Rig rig(R"(.shared .align 128 .b8 stage[64]; .shared .align 8 .b64 full;
      setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [full], 1; bar.sync 0; mov.u32 %r0, 0;
    next:
      mad.lo.u32 %r1, %r0, 16, stage; @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
      @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%in], 16, [full];
      and.b32 %r2, %r0, 1;
    wait:
      mbarrier.try_wait.parity.shared.b64 %p1, [full], %r2; @!%p1 bra wait;
      add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 4; @%p1 bra next;)",
          {.threads = 64});
  EXPECT_FALSE(rig.run().has_value());
}

TEST(Pipeline, AStoreWithoutAProxyFence) {
  std::string text = hopper;
  text.insert(text.find("wgmma.fence"),
              "@%p0 st.shared.u32 [%r1], 1;\n fence.proxy.async; bar.sync 1, 128;");
  EXPECT_THAT(
      expect_twins(FaultKind::race,
                   seeded(text, "fence.proxy.async;", "", {"st.shared", "mma_async"}), on_hopper),
      HasSubstr("no fence.proxy.async comes between them"));
}

TEST(Pipeline, AnAccumulatorThatIsReadInFlight) {
  EXPECT_THAT(
      expect_twins(FaultKind::race,
                   seeded(hopper, "aligned 0", "aligned 1", {"mma_async", "d1, 3"}), on_hopper),
      HasSubstr("an accumulator is read"));
}

TEST(Pipeline, AWrongTransactionCountOrPhase) {
  EXPECT_THAT(
      expect_twins(FaultKind::hang, seeded(hopper, "[%r2], 2304", "[%r2], 2400", {}), on_hopper),
      HasSubstr("for the mbarrier at byte 0 of shared array 'bars' (40 bytes), which waits for 96 "
                "more bytes"));
  EXPECT_THAT(
      expect_twins(FaultKind::hang, seeded(hopper, "xor.b32 %r3, %r3, 1;", "", {}), on_hopper),
      HasSubstr("at byte 16 of shared array 'bars' (40 bytes), which waits for 1 more arrival"));
}

TEST(Pipeline, TensorMemoryThatIsUnallocatedUnwrittenOrNeverFreed) {
  expect_twins(FaultKind::out_of_bounds,
               seeded(blackwell, "d3}, [%r8]", "d3}, [%r8 + 28]", {"tcgen05.ld"}), on_blackwell);
  EXPECT_THAT(expect_twins(FaultKind::uninitialized,
                           seeded(blackwell, "%r7, %p2", "%r7, 1", {"tcgen05.mma"}), on_blackwell),
              HasSubstr("tensor memory"));
  EXPECT_THAT(expect_twins(FaultKind::sync,
                           seeded(blackwell, "@%p3 tcgen05.dealloc", "@%p0 mov.b32 %r0, 0; // ",
                                  {"tcgen05.alloc"}),
                           on_blackwell),
              HasSubstr("32 columns of tensor memory not freed"));
}

TEST(Pipeline, AProductIntoUnalignedLanesIsUnsupported) {
  std::string text = blackwell;
  text.replace(text.find("i8 [%r8]"), 8, "i8 [%r8 + 0x10000]");
  const std::optional<Fault> fault = Rig(text, on_blackwell).run();
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->kind, FaultKind::unsupported) << fault->message;
  EXPECT_THAT(fault->message, HasSubstr("lane"));
}

TEST(Pipeline, NeedsItsOwnTarget) {
  const std::optional<Fault> fault = Rig(hopper, {.threads = 160, .target = "sm_90"}).run();
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->kind, FaultKind::unsupported);
  EXPECT_THAT(fault->message,
              HasSubstr("the PTX is for sm_90, and it needs a target such as sm_90a"));
}

}  // namespace
}  // namespace wf::sim::test
