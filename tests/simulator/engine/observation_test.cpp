// What a run tells its caller besides faults.
#include <gmock/gmock.h>

#include <set>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

/// The counters that `body` sets when word 0 of `in` is `value`.
std::vector<bool> coverage_of(const std::string& body, std::uint32_t value) {
  std::vector<std::uint8_t> counters(64);
  Rig rig("ld.global.u32 %r0, [%in];" + body, {.settings = {.counters = counters}});
  rig.machine.memory().write(rig.in, &value, sizeof value);
  EXPECT_FALSE(rig.run());
  return {counters.begin(), counters.end()};
}

void expect_all_differ(const std::string& body, const std::vector<std::uint32_t>& values) {
  std::set<std::vector<bool>> seen;
  for (const std::uint32_t value : values) seen.insert(coverage_of(body, value));
  EXPECT_EQ(seen.size(), values.size()) << body;
}

TEST(Coverage, TellsTakenFromNotTakenFromDivergent) {
  const std::string branch = "setp.lt.u32 %p0, %t, %r0; @%p0 bra end; add.u32 %r1, %t, 1; end:";
  expect_all_differ(branch, {0, 5, 32});
  EXPECT_EQ(coverage_of(branch, 5), coverage_of(branch, 6));
  expect_all_differ("setp.lt.u32 %p0, %t, %r0; selp.u32 %r1, 1, 2, %p0;", {0, 5, 32});
}

TEST(Coverage, TellsNanFromInfFromSubnormal) {
  expect_all_differ("add.f32 %r1, %r0, %r0;", {0x3f800000, 0x7fc00000, 0x7f000000, 1});
  expect_all_differ("add.f16x2 %r1, %r0, %r0;", {0x3c003c00, 0x7e003c00, 0x3c007800, 0x00013c00});
  // The word gives a double its exponent and its last bit.
  expect_all_differ(
      "and.b32 %r1, %r0, 0x7ff00000; and.b32 %r2, %r0, 1; mov.b64 %rd0, {%r2, %r1};"
      "add.f64 %rd0, %rd0, %rd0;",
      {0x3ff00000, 0x7ff00001, 0x7ff00000, 1});
}

TEST(Coverage, ListsLinesThatNeverRan) {
  Rig rig("setp.lt.u32 %p0, %t, 99; @%p0 bra end;\nadd.u32 %r0, %t, 1;\nend: ret;",
          {.threads = 64});
  ASSERT_FALSE(rig.run());
  std::vector<std::uint64_t> hits;
  for (const LineCoverage& line : rig.machine.line_coverage()) hits.push_back(line.hits);
  EXPECT_THAT(hits, ElementsAre(2, 0, 2));
}

TEST(Places, AreTheUsersEvenInsideALibrarysFunction) {
  Rig rig("{ .param .b64 a; st.param.b64 [a], %in;\ncall poke, (a); }", {.module = R"(
    .file 2 "/opt/cuda/targets/x86_64-linux/include/poke.h"
    .func poke(.param .b64 a) {
      .reg .b64 %rd;
      .loc 2 77 0
      ld.param.u64 %rd, [a]; st.u32 [%rd+-4], 0;
    })"});
  EXPECT_THAT(rig.run()->place, FieldsAre("test.cu", 2));
}

TEST(SpecialOrigins, NameWhatMadeTheFirstNanAndInf) {
  Rig rig(R"(sub.u32 %r0, %t, 3; cvt.rn.f32.s32 %r0, %r0;
             rcp.rn.f32 %r1, %r0;
             add.f32 %r1, %r1, %r1;
             div.rn.f32 %r0, %r0, %r0;
             add.f32 %r0, %r0, %r0;)",
          {.settings = {.trace_specials = true}});
  ASSERT_FALSE(rig.run());
  EXPECT_THAT(rig.machine.special_origins(),
              ElementsAre(FieldsAre(true, "0 / 0", "block 0, thread 3", FieldsAre("test.cu", 4)),
                          FieldsAre(false, "1 / 0", "block 0, thread 3", FieldsAre("test.cu", 2))));
}

TEST(Watch, GivesTheLastStoreToAByte) {
  Rig rig("st.global.u32 [%my_out], 1;\nst.global.u16 [%my_out], 2;\nst.global.u8 [%my_out], 3;");
  rig.machine.watch(rig.out + 41);
  ASSERT_FALSE(rig.run());
  EXPECT_EQ(rig.machine.watched_store().line, 2);
}

TEST(Traffic, CountsSectorsAndBankConflicts) {
  Rig rig(R"(ld.global.u32 %r0, [%my_in];
             mad.wide.u32 %rd0, %t, 64, %in; ld.global.u32 %r0, [%rd0];
             st.shared.u32 [%my_tile], %t; bar.sync 0;
             mad.lo.u32 %r1, %t, 16, tile; ld.shared.u32 %r0, [%r1];)",
          {.settings = {.profile = true}});
  ASSERT_FALSE(rig.run());
  EXPECT_THAT(rig.machine.traffic(), ElementsAre(FieldsAre("k", 1, 256, 4 + 32, 2, 3)));
}

TEST(Footprint, IsExact) {
  for (const Tier tier : tiers) {
    Rig rig(R"(ld.global.u32 %r0, [%my_in+8];
               mad.wide.u32 %rd0, %t, 8, %out; st.global.u32 [%rd0], 1;
               red.global.add.u32 [%out+100], 1;)",
            {.threads = 2}, tier);
    rig.launch.wants_footprint = true;
    ASSERT_FALSE(rig.run());
    const auto ranges = rig.machine.footprint();
    using enum Touched::How;
    EXPECT_THAT(
        std::vector(ranges.begin(), ranges.end()),
        ElementsAre(FieldsAre(rig.in + 8, 8, read), FieldsAre(rig.out, 4, written),
                    FieldsAre(rig.out + 8, 4, written), FieldsAre(rig.out + 100, 4, atomic)));
  }
}

TEST(Footprint, JoinsScatteredAccessesWithOthers) {
  // Words 31 down to 0, and 60, 59... 45 twice each, beside one run of words 32 to 39.
  Rig rig(R"(sub.u32 %r0, 31, %t; mad.wide.u32 %rd0, %r0, 4, %in; ld.global.u32 %r1, [%rd0];
             shr.u32 %r0, %t, 1; sub.u32 %r0, 60, %r0;
             mad.wide.u32 %rd0, %r0, 4, %in; ld.global.u32 %r1, [%rd0];
             setp.lt.u32 %p0, %t, 8; @%p0 ld.global.u32 %r1, [%my_in+128];)");
  rig.launch.wants_footprint = true;
  for (int launch = 0; launch < 2; ++launch) {
    ASSERT_FALSE(rig.run());
    const auto ranges = rig.machine.footprint();
    EXPECT_THAT(std::vector(ranges.begin(), ranges.end()),
                ElementsAre(FieldsAre(rig.in, 160, Touched::How::read),
                            FieldsAre(rig.in + 180, 64, Touched::How::read)));
  }
}

TEST(Suppressions, SilenceOneKindAtOnePlace) {
  const std::string body = "st.global.u32 [%out], %t;\nld.global.u32 %r0, [%in+-4];";
  const auto fault_with = [&](std::vector<Suppression> suppressions) {
    return Rig(body, {.settings = {.suppressions = std::move(suppressions)}}).run();
  };
  EXPECT_EQ(fault_with({{FaultKind::race, {"test.cu", 2}}})->kind, FaultKind::race);
  EXPECT_EQ(fault_with({{FaultKind::race, {"test.cu", 1}}})->kind, FaultKind::out_of_bounds);
  EXPECT_FALSE(fault_with({{FaultKind::race, {}}, {FaultKind::out_of_bounds, {"st.cu", 0}}}));
  EXPECT_EQ(Rig(body, {.settings = {.checks = false}}).run()->kind, FaultKind::out_of_bounds);
}

}  // namespace
}  // namespace wf::sim::test
