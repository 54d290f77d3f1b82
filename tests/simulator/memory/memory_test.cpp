#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

TEST(Memory, AGiantAllocationWorksAtBothEnds) {
  Rig rig(
      "mul.wide.u32 %rd0, %t, 1073741824; add.u64 %rd0, %rd0, %fresh; st.global.u32 [%rd0], %t;"
      "ld.global.u32 %r0, [%rd0]; st.global.u32 [%my_out], %r0;",
      {.threads = 17});
  rig.fresh = rig.machine.memory().allocate((std::uint64_t{16} << 30) + 4)->address;
  ASSERT_FALSE(rig.run());
  EXPECT_EQ(rig.read_out()[16], 16);
  rig.launch.block[0] = 18;
  EXPECT_EQ(rig.run()->kind, FaultKind::out_of_bounds);
}

TEST(Memory, AddressesAreRecycledOnlyAfterAWhile) {
  Machine machine;
  Memory& memory = machine.memory();
  std::set<std::uint64_t> addresses;
  for (int i = 0; i < 10'000; ++i) {
    const Allocation& allocation = *memory.allocate(100);
    const bool is_new = addresses.insert(allocation.address).second;
    ASSERT_TRUE(is_new || i > 2000);
    std::uint8_t value = 1;
    memory.read(allocation.address + 99, &value, 1);
    ByteState state{};
    ASSERT_FALSE(memory.byte_states(allocation.address + 99, {&state, 1}));
    ASSERT_EQ(value, 0);
    memory.fill(allocation.address, 7, 100);
    memory.free(allocation);
  }
  EXPECT_LT(addresses.size(), 5000);
  EXPECT_EQ(memory.live_bytes(), 0);
}

TEST(Memory, NothingShowsOfWhatFreedStorageHeld) {
  EXPECT_TRUE(rc::check([] {
    Rig rig("ld.global.u32 %r0, [%my_fresh]; st.global.u32 [%my_out], %r0;",
            {.threads = 64, .settings = {.checks = false}});
    Memory& memory = rig.machine.memory();
    const auto below = [](unsigned bound) {
      return *rc::gen::resize(100, rc::gen::inRange(0U, bound));
    };
    for (std::uint8_t value = 1; value < 6; ++value) {
      std::vector<std::uint8_t> expected(257 + below(256));
      const Allocation& allocation = *memory.allocate(expected.size());
      for (unsigned writes = below(3); writes > 0; --writes) {
        const unsigned first = below(2) * below(expected.size());
        const unsigned length = below(expected.size() - first + 1);
        const bool writes_zeros = below(4) == 0;
        std::fill_n(&expected[first], length, writes_zeros ? 0 : value);
        writes_zeros ? memory.fill(allocation.address + first, 0, length)
                     : memory.write(allocation.address + first, &expected[first], length);
      }
      std::vector<std::uint8_t> seen(expected.size());
      if (const unsigned reader = below(3); reader == 0) {
        memory.read(allocation.address, seen.data(), seen.size());
        RC_ASSERT(seen == expected);
      } else if (reader == 1) {
        rig.fresh = allocation.address;
        RC_ASSERT(!rig.run());
        memory.read(rig.out, seen.data(), 256);
        RC_ASSERT(std::equal(seen.begin(), seen.begin() + 256, expected.begin()));
      }
      memory.free(allocation);
    }
  }));
}

TEST(Memory, KernelsReachHostVisibleMemory) {
  Rig rig("ld.global.u32 %r0, [%my_fresh]; add.u32 %r0, %r0, %t; st.global.u32 [%my_fresh], %r0;");
  Memory& memory = rig.machine.memory();
  std::vector<std::uint32_t> own(33, 5);
  for (const Allocation* allocation :
       {memory.allocate(128, MemoryKind::managed), memory.adopt(&own[1], 128)}) {
    rig.fresh = allocation->address;
    auto* words = reinterpret_cast<std::uint32_t*>(allocation->address);
    words[31] = 100;
    ASSERT_FALSE(rig.run());
    EXPECT_EQ(words[31], 131);
  }
  EXPECT_EQ(memory.adopt(own.data(), 8), nullptr);
}

TEST(Memory, ByteStatesFollowEveryHostOperation) {
  EXPECT_TRUE(rc::check([] {
    constexpr int size = 64;
    Machine machine;
    Memory& memory = machine.memory();
    const std::uint64_t base = memory.allocate(size)->address;
    std::vector<ByteState> model(size, ByteState::unwritten);
    for (int step = 0; step < 12; ++step) {
      const int bytes = *rc::gen::resize(100, rc::gen::inRange(1, size));
      const auto place = rc::gen::resize(100, rc::gen::inRange(0, size - bytes + 1));
      const int to = *place;
      const int from = *place;
      const int operation = *rc::gen::resize(100, rc::gen::inRange(0, 3));
      const std::vector<ByteState> before = model;
      for (int i = 0; i < bytes; ++i) {
        const bool copies_defined = before[from + i] == ByteState::defined;
        model[to + i] =
            std::array{ByteState::defined, ByteState::unwritten,
                       copies_defined ? ByteState::defined : ByteState::undefined}[operation];
      }
      if (operation == 0) memory.fill(base + to, step, bytes);
      if (operation == 1) memory.forget(base + to, bytes);
      if (operation == 2) memory.copy(base + to, base + from, bytes);
      std::vector<ByteState> states(size);
      memory.byte_states(base, states);
      RC_ASSERT(states == model);
    }
  }));
}

}  // namespace
}  // namespace wf::sim::test
