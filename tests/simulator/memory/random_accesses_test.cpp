// Random loads, stores and barriers, judged by comparing every pair of accesses.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

constexpr unsigned threads = 48;

int below(int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); }

/// Threads `first` to `first + count - 1` access element `offset + stride * %g`.
struct Step {
  enum Sync { none, warp, block };

  Sync sync_before;
  bool stores;
  unsigned bytes;
  unsigned stride;
  unsigned offset;
  unsigned first;
  unsigned count;

  [[nodiscard]] bool includes(unsigned g) const { return g - first < count; }
  [[nodiscard]] unsigned start(unsigned g) const { return (offset + stride * g) * bytes; }
};

Step draw_step(const std::vector<Step>& earlier) {
  Step step{static_cast<Step::Sync>(below(3)),
            below(2) == 0,
            1U << below(5),
            unsigned(below(3)),
            unsigned(below(3) * below(30)),
            unsigned(below(2) * below(60)),
            1U << below(8)};
  if (!earlier.empty() && below(2) == 0) {
    const Step& like = earlier[below(static_cast<int>(earlier.size()))];
    std::tie(step.bytes, step.stride, step.offset) = std::tie(like.bytes, like.stride, like.offset);
  }
  return step;
}

/// Every thread stores a byte of its own, so stores by different threads never agree. In shared
/// memory it differs from step to step too: storing one's own value again is only a note there.
/// Every loaded byte is used.
std::string ptx_of(const Step& step, std::size_t index, bool is_shared) {
  constexpr std::array syncs{"", "bar.warp.sync -1;", "bar.sync 0;"};
  constexpr std::array types{"u8", "u16", "u32", "v2.u32", "v4.u32"};
  constexpr std::array values{"%r2", "%r2", "%r2", "{%r2, %r2}", "{%r2, %r2, %r2, %r2}"};
  constexpr std::array results{"%r3", "%r3", "%r3", "{%r4, %r3}", "{%r4, %r5, %r6, %r3}"};
  const int size = std::countr_zero(step.bytes);
  const std::string address = fmt::format("[%rd0+{}]", step.offset * step.bytes);
  return fmt::format(
      "{} sub.u32 %r0, %g, {}; setp.ge.u32 %p0, %r0, {}; @%p0 bra skip{};"
      "add.u32 %r2, {}, {}; mul.lo.u32 %r2, %r2, 0x01010101; mad.wide.u32 %rd0, %g, {}, %rd1; {} "
      "skip{}:\n",
      syncs[step.sync_before], step.first, step.count, index, is_shared ? "%t" : "%g",
      1 + (is_shared ? threads * index : 0), step.stride * step.bytes,
      step.stores
          ? fmt::format("st.{}.{} {}, {};", is_shared ? "shared" : "global", types[size], address,
                        values[size])
          : fmt::format("ld.{}.{} {}, {}; lop3.b32 %r7, %r4, %r5, %r6, 0x96;"
                        "add.u32 %r7, %r7, %r3; mad.lo.u32 %r9, %r9, 31, %r7;",
                        is_shared ? "shared" : "global", types[size], results[size], address),
      index);
}

/// With `needs_load`, races between two stores do not count.
bool has_race(const std::vector<Step>& steps, unsigned blocks, bool is_shared, bool needs_load) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Step::Sync between = Step::none;
    for (std::size_t j = i; j < steps.size(); ++j) {
      if (j > i) between = std::max(between, steps[j].sync_before);
      const Step& a = steps[i];
      const Step& b = steps[j];
      if (needs_load && a.stores && b.stores) continue;
      for (unsigned g = 0; (a.stores || b.stores) && g < blocks * threads; ++g) {
        for (unsigned h = 0; a.includes(g) && h < blocks * threads; ++h) {
          const bool same_block = g / threads == h / threads;
          const bool same_warp = same_block && g % threads / 32 == h % threads / 32;
          const bool is_ordered = g == h || (same_block && between == Step::block) ||
                                  (same_warp && between == Step::warp) ||
                                  (is_shared && !same_block);
          if (!is_ordered && b.includes(h) && a.start(g) < b.start(h) + b.bytes &&
              b.start(h) < a.start(g) + a.bytes) {
            return true;
          }
        }
      }
    }
  }
  return false;
}

TEST(RandomAccesses, EveryTierFindsExactlyTheRacesAndMovesTheSameBytes) {
  for (int round = 0; round < 4; ++round) {
    const bool is_shared = round % 2 == 1;
    const Scene scene{.blocks = 1U + round / 2,
                      .threads = threads,
                      .module = ".extern .shared .align 16 .b8 area[];",
                      .dynamic_shared_bytes = 8192};
    EXPECT_TRUE(rc::check([&] {
      // The area starts near the end of a page, so that accesses cross into the next.
      std::string body =
          fmt::format("mov.u64 %rd1, {}; add.u64 %rd1, %rd1, 4000;", is_shared ? "area" : "%fresh");
      std::vector<Step> steps;
      for (int count = 2 + below(3); count > 0; --count) {
        steps.push_back(draw_step(steps));
        body += ptx_of(steps.back(), steps.size(), is_shared);
      }
      body += "st.global.u32 [%my_out], %r9;";
      RC_LOG() << body;

      std::vector<std::vector<std::uint32_t>> results;
      for (const Tier tier : tiers) {
        Rig rig(body, scene, tier);
        rig.fresh = rig.machine.memory().allocate(8192)->address;
        const std::optional<Fault> fault = rig.run();
        const bool races = fault && fault->kind == FaultKind::race;
        // Whether two shared stores' race matters depends on what reads their bytes.
        RC_ASSERT(races >= has_race(steps, scene.blocks, is_shared, is_shared));
        RC_ASSERT(races <= has_race(steps, scene.blocks, is_shared, false));
        RC_ASSERT(!fault || races || fault->kind == FaultKind::uninitialized);
        results.push_back(rig.read_out());
        results.back().push_back(fault.has_value());
      }
      RC_ASSERT(results[0] == results[2] && results[1] == results[2]);
    }));
  }
}

}  // namespace
}  // namespace wf::sim::test
