// Vector code, compiled code and threads give the bits and findings of portable code on one thread.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cfenv>
#include <numeric>
#include <random>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

/// A few accesses of random kinds and patterns. Many race, or read what was never written.
std::string random_body(std::mt19937& random) {
  const auto one_of = [&](std::initializer_list<const char*> options) {
    return options.begin()[random() % options.size()];
  };
  std::string body =
      "mov.u32 %r0, %g;\nst.shared.u32 [%my_tile], %g;\nbar.sync 0;\n.reg .b64 a<6>;\n";
  for (unsigned left = 1 + random() % 5; left > 0; --left) {
    const bool is_shared = random() % 2 == 0;
    const char* thread = is_shared ? "%t" : "%g";
    const int step = std::array{1, 1, 1, 1, 3, 0, 2, -1}[random() % 8];
    const unsigned shift = random() % 4 == 0 ? random() % 40 : 0;
    const unsigned kind = random() % 8;
    const bool has_any_width = !is_shared && (kind < 2 || kind > 4);
    const unsigned bytes = has_any_width ? std::array{4, 4, 4, 1, 2, 8, 16}[random() % 7] : 4;
    body += fmt::format("mad.lo.u32 %r1, {}, {}, {};\nand.b32 %r1, %r1, {};\n", thread, step, shift,
                        is_shared ? 63 : 4 * Rig::words / bytes - 1);
    // The lanes are all, the first, some in the middle, or every other.
    body += one_of({"setp.lt.u32 %p0, %lane, 32;", "setp.lt.u32 %p0, %lane, 32;",
                    "setp.lt.u32 %p0, %lane, 32;", "setp.lt.u32 %p0, %lane, 7;",
                    "sub.u32 %r3, %lane, 5; setp.lt.u32 %p0, %r3, 21;",
                    "and.b32 %r3, %lane, 1; setp.ne.u32 %p0, %r3, 0;"});
    body += "mov.u32 %r3, 0;\n";
    // Compiled code skips the address of an access that comes straight after it.
    body += is_shared ? "mov.u32 %r2, tile;\nmad.lo.u32 %r2, %r1, 4, %r2;\n"
                      : fmt::format("mad.wide.{} a{}, %r1, {}, {};\n{}", one_of({"u32", "s32"}),
                                    left, bytes, one_of({"%in", "%in", "%out", "%out", "%fresh"}),
                                    one_of({"", "not.b32 %r0, %r0;\n"}));
    const char* space = is_shared ? "shared" : "global";
    const std::string address = is_shared ? "[%r2]" : fmt::format("[a{}]", left);
    const char* order = one_of({"", "", "", ".volatile"});
    const std::string type =
        bytes > 4 ? fmt::format("v{}.u32", bytes / 4) : fmt::format("u{}", 8 * bytes);
    switch (kind) {
      case 0:
      case 1:
        body += fmt::format("@%p0 st{}.{}.{} {}, {};\n", order, space, type, address,
                            bytes == 16  ? "{%r0, %r1, %t, %g}"
                            : bytes == 8 ? "{%r0, %r1}"
                                         : "%r0");
        break;
      case 2: body += fmt::format("@%p0 atom.{}.add.u32 %r3, {}, %r0;\n", space, address); break;
      case 3:
        if (!is_shared) break;
        body += "@%p0 cp.async.ca.shared.global [%r2], [%my_in], 4;\n";
        body += one_of({"cp.async.wait_all;\n", "cp.async.wait_all;\n", ""});
        break;
      case 4:
        body += fmt::format(
            "cvt.rn.f32.u32 %r4, %r0;\nsin.approx.f32 %r4, %r4;\n@%p0 red.{}.{} {}, %r4;\n", space,
            one_of({"add.f32", "add.f32", "max.u32"}), address);
        break;
      default:
        body += fmt::format("@%p0 ld{}.{}.{} {}, {};\n", order, space, type,
                            bytes == 16  ? "{%r5, %r6, %r3, %r4}"
                            : bytes == 8 ? "{%r3, %r4}"
                                         : "%r3",
                            address);
    }
    body += "mad.lo.u32 %r0, %r0, 31, %r3;\n";
    body += one_of({"", "bar.sync 0;\n", "bar.sync 0;\n", "membar.gl;\n",
                    "shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;\n"});
  }
  return body + "st.global.u32 [%my_out], %r0;\n";
}

struct Result {
  std::string fault;
  std::vector<std::string> notes;
  std::vector<std::byte> bytes;
  std::vector<ByteState> states;
  std::vector<std::tuple<std::uint64_t, std::uint64_t, int>> footprint;
  std::uint64_t steps = 0;

  bool operator==(const Result&) const = default;
};

TEST(Equivalence, EveryPathGivesTheSameBitsAndFindings) {
  int faulty = 0;
  int threaded = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const std::string body = random_body(random);
    const auto run = [&](Tier tier, unsigned threads) {
      Rig rig(body, {.blocks = 7, .threads = 64, .settings = {.threads = threads}}, tier);
      rig.launch.wants_footprint = true;
      const std::optional<Fault> fault = rig.run();
      threaded += threads == 3 && rig.machine.ran_on_threads() ? 1 : 0;
      if (fault) return Result{fault->message};
      Result result{.notes = rig.machine.notes(), .steps = rig.machine.steps()};
      for (const std::uint64_t buffer : {rig.in, rig.out, rig.fresh}) {
        constexpr std::size_t size = 4 * Rig::words;
        std::copy_n(rig.machine.memory().host_bytes(buffer, size), size,
                    std::back_inserter(result.bytes));
        result.states.resize(result.bytes.size());
        rig.machine.memory().byte_states(buffer, std::span(result.states).last(size));
      }
      for (const auto& [address, bytes, how] : rig.machine.footprint())
        result.footprint.emplace_back(address, bytes, static_cast<int>(how));
      return result;
    };
    const Result plain = run(Tier::portable, 1);
    faulty += plain.fault.empty() ? 0 : 1;
    for (const auto& [tier, threads] : {std::pair{Tier::vector, 1},
                                        {Tier::compiled, 1},
                                        {Tier::vector, 2},
                                        {Tier::compiled, 3}}) {
      const Result fast = run(tier, threads);
      ASSERT_EQ(fast.fault, plain.fault) << threads << " threads\n" << body;
      ASSERT_EQ(fast, plain) << threads << " threads\n" << body;
    }
  }
  EXPECT_GT(faulty, 100);
  EXPECT_GT(threaded, 100);
}

/// Expects the results of one thread. Returns whether three threads have given them.
bool runs_on_threads(const std::string& body, Scene scene) {
  Rig alone(body, scene);
  scene.settings.threads = 3;
  Rig shared(body, scene);
  EXPECT_FALSE(alone.run());
  EXPECT_FALSE(shared.run());
  EXPECT_EQ(shared.read_out(), alone.read_out());
  EXPECT_EQ(shared.machine.steps(), alone.machine.steps());
  return shared.machine.ran_on_threads();
}

TEST(Equivalence, ThreadsAddFloatsInTheOrderOfOne) {
  const std::string terms =
      "cvt.rn.f32.u32 %r0, %g; sin.approx.f32 %r0, %r0; mad.wide.u32 %rd0, %lane, 4, %out;";
  const Scene scene{.blocks = 29};
  EXPECT_TRUE(runs_on_threads(terms + "red.global.add.f32 [%rd0], %r0;", scene));
  std::fesetround(FE_UPWARD);
  EXPECT_TRUE(runs_on_threads(terms + "atom.global.add.f32 %r1, [%out], %r0;", scene));
  std::fesetround(FE_TONEAREST);
}

TEST(Equivalence, ThreadsShareOutAtomicsThatCrossPages) {
  for (const unsigned step : {4, 260}) {
    const auto sums = [&](unsigned threads) {
      Rig rig(fmt::format(R"(mad.wide.u32 %rd0, %t, {}, %fresh; cvt.rn.f32.u32 %r0, %g;
          sin.approx.f32 %r0, %r0; red.global.add.f32 [%rd0+4040], %r0;)",
                          step),
              {.blocks = 29, .threads = 50, .settings = {.threads = threads}});
      std::vector<float> values(5000);
      Memory& memory = rig.machine.memory();
      rig.fresh = memory.allocate(4 * values.size())->address;
      memory.fill(rig.fresh, 0, 4 * values.size());
      EXPECT_FALSE(rig.run());
      EXPECT_EQ(rig.machine.ran_on_threads(), threads > 1);
      memory.read(rig.fresh, values.data(), 4 * values.size());
      return values;
    };
    const std::vector<float> alone = sums(1);
    EXPECT_EQ(std::ranges::count(alone, 0), 5000 - 50);
    EXPECT_EQ(sums(3), alone);
  }
}

TEST(Equivalence, ThreadsCopyAsOneDoes) {
  Machine machine;
  machine.configure({.threads = 3});
  Memory& memory = machine.memory();
  std::vector<std::uint32_t> ramp(300'001);
  std::iota(ramp.begin(), ramp.end(), 1);
  const std::size_t bytes = 4 * ramp.size();
  const std::uint64_t buffer = memory.allocate(2 * bytes + 4)->address;
  memory.write(buffer, ramp.data(), bytes);
  memory.copy(buffer + 4, buffer, bytes);
  memory.copy(buffer + 4 + bytes, buffer + 4, bytes);
  std::vector<std::uint32_t> copied(ramp.size());
  memory.read(buffer + 4 + bytes, copied.data(), bytes);
  EXPECT_TRUE(copied == ramp);
}

TEST(Equivalence, AForkedChildRunsWithoutItsParentsThreads) {
  Rig rig("st.global.u32 [%my_out], %g;", {.blocks = 8, .settings = {.threads = 3}});
  ASSERT_FALSE(rig.run());
  EXPECT_EXIT(std::_Exit(!rig.run() && rig.machine.ran_on_threads() ? 0 : 1),
              testing::ExitedWithCode(0), "");
}

TEST(Equivalence, OneThreadRunsAtomicsWhoseResultsAreRead) {
  const Scene scene{.blocks = 29};
  EXPECT_FALSE(
      runs_on_threads("atom.global.add.u32 %r0, [%in], 1; st.global.u32 [%my_out], %r0;", scene));
  EXPECT_FALSE(runs_on_threads(R"(red.global.add.u32 [%my_in], 5; ld.global.u32 %r0, [%my_in];
      st.global.u32 [%my_out], %r0;)",
                               scene));
}

TEST(Equivalence, ThreadsTakeWholeClusters) {
  EXPECT_TRUE(runs_on_threads(R"(mov.u32 %r0, %cluster_ctarank; xor.b32 %r0, %r0, 1;
      mapa.shared::cluster.u32 %r1, %my_tile, %r0; mad.lo.u32 %r0, %g, 100, %clusterid.x;
      st.shared.u32 [%my_tile], %r0; barrier.cluster.arrive; barrier.cluster.wait;
      ld.shared::cluster.u32 %r2, [%r1]; barrier.cluster.arrive; barrier.cluster.wait;
      st.global.u32 [%my_out], %r2;)",
                              {.blocks = 14, .threads = 64, .cluster_blocks = 2}));
}

}  // namespace
}  // namespace wf::sim::test
