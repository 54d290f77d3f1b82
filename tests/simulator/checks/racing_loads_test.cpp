// A race of a load is a fault only if its value matters, whichever of the two accesses ran first.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

using std::uint32_t;
using testing::HasSubstr;
constexpr FaultKind race = FaultKind::race;

/// Every warp loads the same 32 words, and warp `owner` of the grid updates them in place.
std::string in_place(int owner) {
  return fmt::format(R"(
      mad.wide.u32 %rd0, %lane, 4, %in; ld.global.u32 %r0, [%rd0]; // fault
      shr.u32 %r9, %g, 5; add.u32 %r1, %r0, 100;
      setp.eq.u32 %p0, %r9, {}; @%p0 st.global.u32 [%rd0], %r1; // fault
      )",
                     owner);
}

TEST(RacingLoads, SpareThreadsMayDropThem) {
  for (const Scene& scene : {Scene{.threads = 160}, Scene{.blocks = 5}}) {
    for (int owner = 0; owner < 5; ++owner) {
      // Whichever other warp uses its copy is found, though a history keeps only two readers.
      for (int user = 0; user < 5; ++user) {
        if (user == owner) continue;
        expect_twins(race,
                     in_place(owner) +
                         fmt::format("setp.eq.u32 %p1, %r9, <<{}||{}>>;", user, owner) +
                         "@%p1 st.global.u32 [%my_out], %r1;",
                     scene);
      }
    }
  }
}

TEST(RacingLoads, ARerunRemembersAsManyAsTheFirstRun) {
  for (const int owner : {0, 1}) {
    expect_clean(
        R"(mov.u32 %r5, 0; again: ld.global.u32 %r6, [%in]; add.u32 %r5, %r5, 1;
        setp.lt.u32 %p2, %r5, 9000; @%p2 bra again;)" +
            fmt::format("setp.eq.u32 %p0, %t, {}; @%p0 st.global.u32 [%in], 5;", 32 * owner),
        {.threads = 64});
  }
}

TEST(RacingLoads, WorkOnThemCanBeLimited) {
  for (const unsigned limit : {50, 500}) {
    Rig rig(in_place(0) + R"(mov.u32 %r5, 0; again: add.u32 %r0, %r0, 1; add.u32 %r5, %r5, 1;
        setp.lt.u32 %p2, %r5, 100; @%p2 bra again;)",
            {.threads = 64});
    rig.machine.limit_undefined_steps(limit);
    EXPECT_EQ(rig.run().has_value(), limit == 50);
    EXPECT_EQ(rig.machine.is_over_limit(), limit == 50);
  }
}

TEST(RacingLoads, EachEffectIsAFault) {
  const std::string start = in_place(1) + "<<||selp.u32 %r0, %r0, 0, %p0;>>";
  const auto message_of = [&](const std::string& use) {
    return expect_twins(race, start + use, {.threads = 64});
  };
  EXPECT_THAT(message_of("mad.wide.u32 %rd1, %r0, 4, %out; ld.global.u32 %r2, [%rd1];"),
              HasSubstr("the loaded value decides an address at test.cu:5"));
  EXPECT_THAT(message_of("setp.lt.u32 %p1, %r0, 999; @%p1 bra end; trap; end:"),
              HasSubstr("decides a branch"));
  message_of("again: add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 9; @%p1 bra again;");
  message_of("red.global.add.u32 [%out], %r0;");
  message_of(R"(st.shared.u32 [%my_tile], %r0; bar.sync 0; xor.b32 %r2, %my_tile, 128;
                ld.shared.u32 %r3, [%r2]; @%p0 st.global.u32 [%my_out], %r3;)");
  // Unwritten memory that is only copied is no fault, and must not hide the race.
  message_of(
      "ld.global.u32 %r2, [%fresh]; xor.b32 %r2, %r2, %r0; st.global.u32 [%my_fresh+4], %r2;");
}

TEST(RacingLoads, OnlyTheBytesThatRaceAreUndefined) {
  expect_twins(race, R"(
      ld.global.v2.u32 {%r0, %r1}, [%in]; // fault
      setp.eq.u32 %p0, %t, 40; @%p0 st.global.u32 [%in+4], 9; // fault
      st.global.u32 [%my_out], <<%r1||%r0>>;)",
               {.threads = 64});
}

TEST(RacingLoads, ARerunLeavesWhatOneRunWould) {
  for (const Tier tier : tiers) {
    Rig rig(in_place(2) + R"(
        red.global.add.u32 [%out], 1; red.global.add.u32 [%fresh], 1;
        ld.global.u32 %r2, [%my_fresh+400]; st.global.u32 [%my_fresh+400], 1;
        setp.eq.u32 %p1, %t, 0; @%p1 st.global.u32 [%my_out+4], %r2;)",
            {.threads = 96}, tier);
    ASSERT_FALSE(rig.run());
    EXPECT_EQ(rig.read_out()[0], 96);
    Memory& memory = rig.machine.memory();
    uint32_t updated = 0;
    memory.read(rig.in + 20, &updated, sizeof updated);
    EXPECT_EQ(updated, 105);
    for (const std::uint64_t address : {rig.fresh, rig.out + 4}) {
      ByteState state{};
      EXPECT_FALSE(memory.byte_states(address, {&state, 1}));
    }
  }
}

TEST(RacingStores, MayShareASlotThatNobodyUses) {
  const std::string dump = "min.u32 %r0, %t, 62; st.shared.u32 [tile+8], %r0; // fault\n";
  const auto then_uses = [](const std::string& address) {
    return "bar.sync 0; ld.shared.u32 %r1, [" + address + "]; st.global.u32 [%my_out], %r1;";
  };
  // The last two threads store one value, which does not settle it.
  expect_twins(race, dump + then_uses("tile+<<8||12>>"), {.threads = 64});
  expect_twins(race, dump + "<<||bar.warp.sync -1;>> setp.eq.u32 %p0, %t, 31;" +
                         "@%p0 st.shared.u32 [tile+8], 5;" + then_uses("tile+8"));
}

/// A sum of squares whose first step is fused, with steps of these distances.
std::string butterfly(std::initializer_list<int> distances) {
  std::string text = R"(
      ld.global.u32 %r0, [%my_in]; cvt.rn.f32.u32 %r0, %r0; fma.rn.f32 %r0, %r0, 1.37, 0.001;
      mul.rn.f32 %r1, %r0, %r0; shfl.sync.bfly.b32 %r2, %r1, 16, 31, -1;
      fma.rn.f32 %r1, %r0, %r0, %r2;)";
  for (const int distance : distances) {
    text +=
        fmt::format("shfl.sync.bfly.b32 %r2, %r1, {}, 31, -1; add.f32 %r1, %r1, %r2;", distance);
  }
  return text + "\n";
}

TEST(Butterflies, LanesMayStoreTheirSumsToOneWord) {
  const std::string store = R"(st.shared.u32 [%r3], %r1; // fault
      bar.sync 0; ld.shared.u32 %r4, [%r3]; st.global.u32 [%my_out], %r4;)";
  expect_twins(
      race, butterfly({}) + "and.b32 %r3, %t, <<14||15>>; mad.lo.u32 %r3, %r3, 4, tile;" + store);
  expect_twins(race, butterfly({8, 4, 2, 1}) + "mov.u32 %r3, tile;" +
                         "mul.f32 %r1, %r1, <<%r0||0.5>>;" + store);
  // A shuffle hides the sum's history, which shows that the lanes' sums do differ.
  expect_twins(race, butterfly({}) + "<<shfl.sync.idx.b32 %r1, %r1, %t, 31, -1;||>>" +
                         "and.b32 %r3, %t, 15; mad.lo.u32 %r3, %r3, 4, tile;" + store);
}

TEST(Butterflies, TritonMayStoreItsCopiesByAnyRoute) {
  // Lane t's value goes to word t % 16 of the tile, and through a prmt that hides its history.
  const std::string packed = R"(prmt.b32 %r1, %r1, %r0, 0x3210;
      and.b32 %r3, %t, 15; mad.lo.u32 %r3, %r3, 4, tile; st.shared.u32 [%r3], %r1;)";
  // Rows 4 to 7 have the addresses of rows 0 to 3. The lanes after them name no row.
  const std::string by_rows = R"(and.b32 %r3, %t, 3; mad.lo.u32 %r3, %r3, 16, tile;
      stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r3], {%r1};
      and.b32 %r3, %t, 15; mad.lo.u32 %r3, %r3, 4, tile;)";
  const std::string sums = butterfly({}) + "shfl.sync.idx.b32 %r5, %r1, %t, 31, -1;";
  const std::string error = R"(bar.sync 0; ld.shared.f32 %r4, [%r3]; div.rn.f32 %r4, %r4, %r5;
      mul.f32 %r4, %r4, 1000.0; cvt.rni.u32.f32 %r4, %r4; st.global.u32 [%my_out], %r4;)";
  for (const std::string& store : {packed, by_rows}) {
    const std::string body = fmt::format("{}{}{}", sums, store, error);
    expect_out(body, {.file = "test.py"}, [](uint32_t) { return 1000; });
    EXPECT_EQ(Rig(body).run().value_or(Fault{}).kind, race);
  }
}

TEST(Twins, AreCheckedAsEachLaneWouldBe) {
  // Lanes whose numbers are equal under `mask` share a word.
  const auto store = [](int mask, const std::string& value) {
    return fmt::format(R"(and.b32 %r3, %t, {}; {} mad.lo.u32 %r3, %r3, 4, tile;
        st.shared.u32 [%r3], %r1; // fault
        )",
                       mask, value);
  };
  const char* use = "st.global.u32 [%my_out], %r4;";
  for (const char* file : {"test.cu", "test.py"}) {
    for (const int mask : {32, 35, 60}) {
      SCOPED_TRACE(fmt::format("{}, mask {}", file, mask));
      const Scene scene{.threads = 64, .file = file};
      const std::string same = store(mask, "add.u32 %r1, %r3, 7;");
      // Each lane has stored the word itself, so it needs no barrier to read it.
      expect_out(same + "ld.shared.u32 %r4, [%r3];" + use, scene,
                 [&](uint32_t t) { return (t & mask) + 7; });
      expect_twins(race,
                   store(mask, "setp.eq.u32 %p0, %t, <<5||99>>; selp.u32 %r1, 1, 2, %p0;") +
                       "bar.sync 0; ld.shared.u32 %r4, [%r3];" + use,
                   scene);
      expect_twins(race,
                   same + "<<||bar.sync 0;>> ld.shared.u32 %r4, [tile]; // fault\n" +
                       "bar.sync 0; setp.ge.u32 %p0, %t, 32; @%p0 " + use,
                   scene);
      // A second value lasts only if each lane stores it.
      expect_twins(
          race,
          same + "setp.lt.u32 %p0, %lane, <<1||32>>; @%p0 st.shared.u32 [%r3], 0; // fault\n" +
              "bar.sync 0; ld.shared.u32 %r4, [%r3];" + use,
          scene);
    }
  }
}

TEST(Butterflies, MaySelectAmongNaNs) {
  expect_twins(race, R"(.reg .pred %is_odd, %is_greater;
      and.b32 %r0, %t, 1; setp.eq.u32 %is_odd, %r0, 1;
      cvt.rn.f32.u32 %r0, %t; selp.f32 %r0, 0f7fffffff, %r0, %is_odd;
      shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1;
      setp.gt.f32 %is_greater, %r0, %r1; selp.f32 %r2, %r0, %r1, %is_greater;
      and.b32 %r3, %t, <<28||30>>; mad.lo.u32 %r3, %r3, 2, tile; st.shared.u32 [%r3], %r2; // fault
      bar.sync 0; ld.shared.u32 %r4, [%r3]; st.global.u32 [%my_out], %r4;)");
}

TEST(Butterflies, MayAddInHalfPrecision) {
  expect_twins(race, R"(.reg .b16 %x, %square, %other, %sum;
      ld.global.u32 %r0, [%my_in]; cvt.rn.f32.u32 %r0, %r0; fma.rn.f32 %r0, %r0, 0.137, 0.001;
      cvt.rn.f16.f32 %x, %r0; mul.rn.f16 %square, %x, %x;
      cvt.u32.u16 %r1, %square; shfl.sync.bfly.b32 %r2, %r1, 16, 31, -1; cvt.u16.u32 %other, %r2;
      fma.rn.f16 %sum, %x, %x, %other;
      and.b32 %r3, %t, <<14||15>>; mad.lo.u32 %r3, %r3, 4, tile; st.shared.u16 [%r3], %sum; // fault
      bar.sync 0; ld.shared.u16 %r4, [%r3]; st.global.u32 [%my_out], %r4;)");
}

}  // namespace
}  // namespace wf::sim::test
