#include <gmock/gmock.h>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t granule = 2 << 20;

/// The message of the fault that `rig` meets now, or "".
std::string fault_of(Rig& rig) {
  rig.machine.begin_case(0);
  const std::optional<Fault> fault = rig.run();
  return fault ? fault->message : "";
}

TEST(Reservations, AdjacentMappingsActAsOne) {
  for (const Tier tier : tiers) {
    Rig rig("st.global.u32 [%my_fresh], 1;", {}, tier);
    Memory& memory = rig.machine.memory();
    const std::uint64_t before = memory.live_bytes();
    const Allocation& range = *memory.reserve(std::uint64_t{32} << 30);
    const std::uint64_t seam = range.address + granule;
    rig.fresh = seam - 64;
    ASSERT_TRUE(memory.map(seam, granule));
    EXPECT_THAT(fault_of(rig), HasSubstr("is not mapped"));
    EXPECT_FALSE(memory.map(range.address, granule + 1));
    ASSERT_TRUE(memory.map(range.address, granule));
    EXPECT_EQ(fault_of(rig), "");
    EXPECT_TRUE(range.contains(range.address, 2 * granule));
    EXPECT_EQ(memory.live_bytes(), before + 2 * granule);

    ASSERT_TRUE(memory.unmap(seam, granule));
    EXPECT_FALSE(memory.unmap(seam, granule));
    EXPECT_THAT(fault_of(rig), HasSubstr("thread 16"));
    EXPECT_FALSE(range.contains(seam - 1, 2));
    memory.free(range);
    EXPECT_EQ(memory.live_bytes(), before);
  }
}

TEST(Pools, OnlySubAllocationsMayBeAccessed) {
  for (const Tier tier : tiers) {
    // The address is loaded, so nothing says which sub-allocation is meant.
    Rig rig(R"(ld.global.u64 %rd0, [%in]; mad.wide.u32 %rd0, %t, 4, %rd0; st.u32 [%rd0], 1;)", {},
            tier);
    Memory& memory = rig.machine.memory();
    memory.write(rig.in, &rig.fresh, sizeof rig.fresh);
    EXPECT_FALSE(memory.suballocate(rig.fresh, 124));
    ASSERT_TRUE(memory.begin_pool(rig.fresh, 1024));
    EXPECT_THAT(fault_of(rig), HasSubstr("in none of its sub-allocations"));
    ASSERT_TRUE(memory.suballocate(rig.fresh, 124) && memory.name_suballocation(rig.fresh, "a"));
    EXPECT_FALSE(memory.suballocate(rig.fresh + 120, 8));
    EXPECT_THAT(fault_of(rig), HasSubstr("byte 124 of sub-allocation 'a' (124 bytes)"));
    ASSERT_TRUE(memory.suballocate(rig.fresh, 128));
    EXPECT_EQ(fault_of(rig), "");
    EXPECT_TRUE(memory.find(rig.fresh)->contains(rig.fresh + 1024, 8));
    EXPECT_FALSE(memory.find(rig.fresh)->contains(rig.fresh + 1020, 8));

    ASSERT_TRUE(memory.free_suballocation(rig.fresh));
    ByteState state{};
    EXPECT_FALSE(memory.byte_states(rig.fresh, {&state, 1}));
    EXPECT_NE(fault_of(rig), "");
    ASSERT_TRUE(memory.end_pool(rig.fresh));
    EXPECT_EQ(fault_of(rig), "");
  }
}

TEST(Pools, AnArgumentDoesNotReachItsNeighbour) {
  const auto fault_at = [](int pointer, int offset) {
    Rig rig("ld.global.u32 %r0, [%my_in+" + std::to_string(offset) + "];");
    Memory& memory = rig.machine.memory();
    EXPECT_TRUE(memory.begin_pool(rig.in, 1024) && memory.suballocate(rig.in, 128) &&
                memory.suballocate(rig.in + 128, 128));
    rig.in += pointer;
    return fault_of(rig);
  };
  EXPECT_EQ(fault_at(0, 0), "");
  EXPECT_THAT(fault_at(0, 4), HasSubstr("byte 128 of sub-allocation (128 bytes) is past its end"));
  EXPECT_THAT(fault_at(132, -8), HasSubstr("byte -4 of sub-allocation (128 bytes) is before"));
  EXPECT_EQ(fault_at(128, -128), "");  // It is the end of the first.
}

}  // namespace
}  // namespace wf::sim::test
