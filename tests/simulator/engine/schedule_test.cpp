// Bugs that only another schedule shows, and their clean twins. Each kernel traps on a wrong value.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

using std::uint32_t;

constexpr std::uint64_t seeds = 24;

std::optional<Fault> run(const std::string& body, const Scene& scene, const Schedule& schedule,
                         Tier tier = Tier::compiled) {
  Rig rig(body, scene, tier);
  rig.machine.begin_case(schedule);
  return rig.run();
}

void expect_always_clean(const std::string& body, const Scene& scene) {
  for (std::uint64_t number = 0; number < seeds; ++number) {
    const std::optional<Fault> fault = run(body, scene, Schedule::numbered(number));
    EXPECT_FALSE(fault) << "schedule " << number << ": " << fault->message;
  }
}

/// The faulty kernel is clean without the switch, traps under some seed with it, and replays.
void expect_shown_by(bool Schedule::* member, const std::string& faulty, const std::string& correct,
                     const Scene& scene) {
  int found = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Schedule schedule{.seed = seed};
    EXPECT_FALSE(run(faulty, scene, schedule));
    schedule.*member = true;
    const std::optional<Fault> fault = run(faulty, scene, schedule);
    EXPECT_EQ(run(faulty, scene, schedule, Tier::portable).value_or(Fault{}).message,
              fault.value_or(Fault{}).message);
    found += fault && fault->kind == FaultKind::device_assert ? 1 : 0;
    EXPECT_FALSE(run(correct, scene, schedule));
  }
  EXPECT_GE(found, 3);
  expect_always_clean(correct, scene);
}

TEST(Schedules, TheHighestBlockNeedNotBeTheLast) {
  const auto last_is = [](const char* number) {
    return fmt::format(R"(
        atom.global.add.u32 %r0, [%out], 1; setp.ne.u32 %p0, {}, 5; @%p0 ret;
        ld.volatile.global.u32 %r1, [%out]; setp.ne.u32 %p1, %r1, 6; @%p1 trap;)",
                       number);
  };
  expect_shown_by(&Schedule::block_order, last_is("%b"), last_is("%r0"),
                  {.blocks = 6, .threads = 1});
}

/// A scan of ones. A tile's word is 1 once its own sum is known, and then 2 + its inclusive prefix.
std::string look_back(const char* at_unfinished_tile) {
  return fmt::format(R"(
      st.volatile.global.u32 [%my_out], 1; mov.u32 %r1, 1; mov.u64 %rd0, %my_out;
    back:
      setp.eq.u64 %p0, %rd0, %out; @%p0 bra done; sub.u64 %rd0, %rd0, 4;
    wait:
      ld.volatile.global.u32 %r0, [%rd0]; setp.eq.u32 %p1, %r0, 0; @%p1 bra wait;
      setp.eq.u32 %p2, %r0, 1; @%p2 add.u32 %r1, %r1, 1; @%p2 bra {};
      sub.u32 %r0, %r0, 2; add.u32 %r1, %r1, %r0;
    done:
      add.u32 %r2, %r1, 2; st.volatile.global.u32 [%my_out], %r2;
      sub.u32 %r1, %r1, 1; setp.ne.u32 %p3, %r1, %b; @%p3 trap;)",
                     at_unfinished_tile);
}

TEST(Schedules, ALookBackMeetsAnUnfinishedTile) {
  expect_shown_by(&Schedule::interleave, look_back("done"), look_back("back"),
                  {.blocks = 12, .threads = 1});
}

TEST(Schedules, WarpsYieldBetweenTwoAtomics) {
  const auto counts = [](const char* increment) {
    return fmt::format(R"(
        setp.ne.u32 %p0, %lane, 0; @%p0 bra meet; {}
        meet: bar.sync 0; ld.global.u32 %r1, [%out]; setp.ne.u32 %p1, %r1, 4; @%p1 trap;)",
                       increment);
  };
  expect_shown_by(&Schedule::interleave,
                  counts("atom.global.add.u32 %r0, [%out], 0; add.u32 %r0, %r0, 1;"
                         "atom.global.exch.b32 %r0, [%out], %r0;"),
                  counts("red.global.add.u32 [%out], 1;"), {.threads = 128});
}

TEST(Schedules, AnyLaneMayWin) {
  const auto highest_by = [](const char* update) {
    return fmt::format(R"({} [%out], %t; bar.sync 0;
        ld.global.u32 %r0, [%out]; setp.ne.u32 %p0, %r0, 31; @%p0 trap;)",
                       update);
  };
  for (const char* faulty : {"st.volatile.global.u32", "atom.global.exch.b32 %r9,"}) {
    expect_shown_by(&Schedule::lane_order, highest_by(faulty), highest_by("red.global.max.u32"),
                    {});
  }
}

TEST(Schedules, AFlagMayOvertakeItsDataWithoutAFence) {
  const auto message = [](const char* fence) {
    return fmt::format(R"(
        setp.ne.u32 %p0, %b, 0; @%p0 bra wait;
        st.volatile.global.u32 [%out+4], 7; {} st.volatile.global.u32 [%out], 1; ret;
      wait:
        ld.volatile.global.u32 %r0, [%out]; setp.eq.u32 %p1, %r0, 0; @%p1 bra wait;
        ld.volatile.global.u32 %r1, [%out+4]; setp.ne.u32 %p2, %r1, 7; @%p2 trap;)",
                       fence);
  };
  for (const char* faulty : {"", "membar.cta;"}) {
    expect_shown_by(&Schedule::stale_loads, message(faulty), message("membar.gl;"),
                    {.blocks = 2, .threads = 1});
  }
}

TEST(Schedules, BlocksMayWaitForLowerOnesThoughFewFit) {
  expect_always_clean(look_back("back"), {.blocks = 300, .threads = 1, .resident_blocks = 5});
}

TEST(Schedules, BlocksThatFitMayWaitForEachOther) {
  const auto meeting = [](int blocks) {
    return fmt::format(R"(
        setp.ne.u32 %p0, %t, 0; st.global.u32 [%my_fresh], %g; bar.sync 0; @%p0 bra met;
        red.release.gpu.global.add.u32 [%out], 1;
        again: ld.acquire.gpu.global.u32 %r0, [%out]; setp.lt.u32 %p1, %r0, {}; @%p1 bra again;
        met: bar.sync 0; ld.global.u32 %r1, [%fresh+400]; setp.ne.u32 %p2, %r1, 100; @%p2 trap;)",
                       blocks);
  };
  const Scene scene{.blocks = 20, .threads = 40, .step_budget = 100'000};
  expect_always_clean(meeting(20), scene);
  for (std::uint64_t number = 1; number <= 4; ++number) {
    EXPECT_EQ(run(meeting(21), scene, Schedule::numbered(number)).value().kind, FaultKind::hang);
  }
}

TEST(Schedules, EveryThreadGetsALockAndKeepsItsRegisters) {
  for (std::uint64_t number = 0; number < 8; ++number) {
    Rig rig(R"(
      acquire:
        mul.lo.u32 %r3, %g, 3; atom.acquire.gpu.global.cas.b32 %r0, [%out+4], 0, 1;
        add.u32 %r4, %r3, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra acquire;
        ld.global.u32 %r1, [%out]; add.u32 %r1, %r1, %r4; st.global.u32 [%out], %r1;
        st.release.gpu.global.u32 [%out+4], 0;)",
            {.blocks = 3, .threads = 40});
    rig.machine.begin_case(Schedule::numbered(number));
    const std::optional<Fault> fault = rig.run();
    ASSERT_FALSE(fault) << fault->message;
    EXPECT_EQ(rig.read_out()[0], 3 * (119 * 120 / 2) + 120);
  }
}

TEST(Schedules, EveryBlockRunsOnceWithItsOwnIndices) {
  Rig rig(R"(mad.lo.u32 %r0, %ctaid.y, 30, %b; mad.wide.u32 %rd0, %r0, 4, %out;
             red.global.add.u32 [%rd0], 1;)",
          {.blocks = 30, .threads = 1});
  rig.launch.grid[1] = 10;
  rig.machine.begin_case(Schedule::numbered(3));
  ASSERT_FALSE(rig.run());
  const std::vector<uint32_t> out = rig.read_out();
  EXPECT_THAT(std::span(out).first(300), testing::Each(1));
}

TEST(Schedules, ARerunMakesTheSameChoices) {
  // Warps 1 and 2 drop a racing load, and the tickets show in which order all came.
  for (std::uint64_t number = 1; number < seeds; ++number) {
    std::set<std::vector<uint32_t>> tickets;
    for (const char* address : {"%rd0", "%my_in"}) {
      Rig rig(fmt::format(R"(mad.wide.u32 %rd0, %lane, 4, %in; ld.global.u32 %r0, [{}];
          atom.global.add.u32 %r1, [%out+4000], 1; st.global.u32 [%my_out], %r1;
          setp.lt.u32 %p0, %g, 32; @%p0 st.global.u32 [%rd0], %r0;)",
                          address),
              {.threads = 96});
      rig.machine.begin_case(Schedule::numbered(number));
      ASSERT_FALSE(rig.run());
      tickets.insert(rig.read_out());
    }
    EXPECT_EQ(tickets.size(), 1);
  }
}

}  // namespace
}  // namespace wf::sim::test
