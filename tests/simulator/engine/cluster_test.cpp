// Clusters: their registers, their barrier, and each other's shared memory.
#include <gmock/gmock.h>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

using testing::HasSubstr;

const Scene pairs{.blocks = 4, .threads = 64, .cluster_blocks = 2};

/// %r1 is word %t of the other block's `tile`.
const std::string peer = R"(mov.u32 %r0, %cluster_ctarank; xor.b32 %r0, %r0, 1;
    mapa.shared::cluster.u32 %r1, %my_tile, %r0;
)";
const std::string meet = "barrier.cluster.arrive; barrier.cluster.wait;";

TEST(Cluster, HasItsRegisters) {
  expect_out(R"(mov.u32 %r0, %clusterid.x; mad.lo.u32 %r0, %r0, 10, %cluster_ctaid.x;
      mad.lo.u32 %r0, %r0, 10, %nclusterid.x; mad.lo.u32 %r0, %r0, 10, %cluster_nctarank;
      getctarank.shared::cluster.u32 %r1, %my_tile; mad.lo.u32 %r0, %r0, 10, %r1;
      st.global.u32 [%my_out], %r0;)",
             {.blocks = 6, .cluster_blocks = 3},
             [](unsigned g) { return g / 96 * 10000 + g / 32 % 3 * 1001 + 230; });
}

TEST(Cluster, BlocksReadEachOthersSharedMemory) {
  expect_out(peer + "st.shared.u32 [%my_tile], %g;" + meet + "ld.shared::cluster.u32 %r2, [%r1];" +
                 meet + "st.global.u32 [%my_out], %r2;",
             pairs, [](unsigned g) { return g ^ 64; });
}

TEST(Cluster, ARelaxedArrivalOrdersNothing) {
  expect_twins(FaultKind::race,
               peer + R"(st.shared.u32 [%my_tile], %g; // fault
      barrier.cluster.arrive<<.relaxed||>>; barrier.cluster.wait;
      ld.shared::cluster.u32 %r2, [%r1]; // fault
      st.global.u32 [%my_out], %r2;)" +
                   meet,
               pairs);
}

TEST(Cluster, ARelaxedBarrierPassesOnOnlyTheInitializationOfAnMbarrier) {
  const std::string start = peer + R"(.shared .align 8 .b64 bar; setp.eq.u32 %p0, %t, 0;
      mov.u32 %r3, bar; mapa.shared::cluster.u32 %r3, %r3, %r0;)";
  const std::string init = "@%p0 mbarrier.init.shared.b64 [bar], 64; bar.sync 0;";
  const std::string relaxed = "barrier.cluster.arrive.relaxed; barrier.cluster.wait;";
  const std::string arrive = "mbarrier.arrive.shared::cluster.b64 _, [%r3];" + meet;
  expect_clean(start + init + relaxed + arrive, pairs);
  EXPECT_TRUE(Rig(start + relaxed + init + arrive, pairs).run());
  expect_twins(FaultKind::race,
               start + "st.shared.u32 [%my_tile], %g; // fault\n" + init + R"(
      barrier.cluster.arrive<<.relaxed||>>; barrier.cluster.wait;
      ld.shared::cluster.u32 %r2, [%r1]; // fault
      st.global.u32 [%my_out], %r2;)" +
                   meet,
               pairs);
}

TEST(Cluster, ABlockMustOutliveTheUseOfItsMemory) {
  EXPECT_THAT(expect_twins(FaultKind::race, peer + meet + R"(
      st.shared::cluster.u32 [%r1], %g; // fault
      <<||)" + meet + R"(>>
      ret; // fault)",
                           pairs),
              HasSubstr("exit"));
}

TEST(Cluster, ARankMustExist) {
  expect_twins(
      FaultKind::out_of_bounds,
      "st.shared.u32 [%my_tile], 0;" + meet + R"(mapa.shared::cluster.u32 %r1, %my_tile, <<2||1>>;
      red.shared::cluster.or.b32 [%r1], 0; // fault
      )" + meet,
      pairs);
}

TEST(Cluster, AnOverrunIntoTheNextArrayIsStillFound) {
  Scene scene = pairs;
  scene.module = ".shared .align 16 .b8 next[1024];";
  expect_twins(FaultKind::out_of_bounds, "mov.u32 %r0, next;" + meet + R"(
      st.shared.u32 [%my_tile + <<772||768>>], %g; // fault)",
               scene);
}

TEST(Cluster, AnAsynchronousStoreCountsItsBytes) {
  expect_out(peer + R"(.shared .align 8 .b64 bar; setp.eq.u32 %p0, %t, 0;
      @%p0 mbarrier.init.shared.b64 [bar], 1; @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;)" +
                 meet + R"(mapa.shared::cluster.u32 %r3, bar, %r0;
      st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r1], %g, [%r3];
      wait: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra wait;
      ld.shared.u32 %r2, [%my_tile]; st.global.u32 [%my_out], %r2;)",
             pairs, [](unsigned g) { return g ^ 64; });
}

TEST(Cluster, AMulticastReachesEachBlock) {
  expect_out(R"(.shared .align 8 .b64 bar; setp.eq.u32 %p0, %t, 0;
      @%p0 mbarrier.init.shared.b64 [bar], 1; @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;)" +
                 meet + R"(setp.eq.and.u32 %p0, %cluster_ctarank, 1, %p0; mov.b16 %h0, 3;
      @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile], [%my_in], 256, [bar], %h0;
      wait: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra wait;
      ld.shared.u32 %r2, [%my_tile]; st.global.u32 [%my_out], %r2;)",
             pairs, [](unsigned g) { return g | 64; });
}

TEST(Cluster, OneMayWaitBusilyForALaterOne) {
  expect_out(R"(setp.eq.u32 %p0, %clusterid.x, 2; mov.u32 %r0, 1;
      @%p0 red.global.add.u32 [%in], 1;
      wait: st.shared.u32 [%my_tile], %r0; ld.relaxed.gpu.global.u32 %r1, [%in];
      setp.lt.u32 %p1, %r1, 2; @%p1 bra wait;
      st.global.u32 [%my_out], %r1;)",
             {.blocks = 6, .threads = 1, .cluster_blocks = 2}, [](unsigned /*g*/) { return 2; });
}

TEST(Cluster, TheScheduleOrdersWholeClusters) {
  Rig rig(R"(mov.u32 %r0, %cluster_ctarank; atom.global.add.u32 %r1, [%in], 1; shr.u32 %r1, %r1, 1;
      st.global.u32 [%my_out], %r1;)",
          {.blocks = 6, .threads = 1, .cluster_blocks = 2});
  rig.machine.begin_case({.seed = 1, .block_order = true});
  ASSERT_FALSE(rig.run());
  std::vector<std::uint32_t> turns = rig.read_out();
  turns.resize(6);
  EXPECT_THAT(turns, testing::ElementsAre(2, 2, 1, 1, 0, 0));
}

TEST(Cluster, ACancelledBlockDoesNotStart) {
  expect_out(R"(.shared .align 8 .b64 bar; .reg .b128 response;
      mbarrier.init.shared.b64 [bar], 1; mov.u32 %r0, %b; mov.u32 %r1, 0;
      work: mad.wide.u32 %rd0, %r0, 4, %out; add.u32 %r2, %r0, 1; red.global.add.u32 [%rd0], %r2;
      mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;
      clusterlaunchcontrol.try_cancel.async.mbarrier::complete_tx::bytes.b128 [tile], [bar];
      wait: mbarrier.try_wait.parity.shared.b64 %p1, [bar], %r1; @!%p1 bra wait;
      xor.b32 %r1, %r1, 1; ld.shared.b128 response, [tile];
      clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p0, response;
      @%p0 clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %r0, response;
      @%p0 bra work;)",
             {.blocks = 5, .threads = 1, .target = "sm_100a"}, [](unsigned g) { return g + 1; });
}

}  // namespace
}  // namespace wf::sim::test
