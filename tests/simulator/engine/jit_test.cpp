// Compiled code gives the bits, steps and coverage of the interpreter, on random programs.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/prctl.h>

#include <map>
#include <random>

#include "simulator/memory/pages.hpp"
#include "simulator/ptx/lanes.hpp"
#include "tests/simulator/engine/rig.hpp"

namespace wf::sim::test {
namespace {

/// R, D, H and P are results of 32, 64 and 16 bits and a predicate. After a `$`, they are sources.
constexpr std::array forms{"mov.b32 R,$R",
                           "mov.b64 D,$D",
                           "add.s32 R,$R,$R",
                           "add.s64 D,$D,$D",
                           "add.u16 H,$H,$H",
                           "sub.s32 R,$R,$R",
                           "sub.s64 D,$D,$D",
                           "neg.s32 R,$R",
                           "neg.s64 D,$D",
                           "mul.lo.s32 R,$R,$R",
                           "mul.lo.s64 D,$D,$D",
                           "mad.lo.s32 R,$R,$R,$R",
                           "mad.lo.s64 D,$D,$D,$D",
                           "mul.hi.s32 R,$R,$R",
                           "mul.hi.u32 R,$R,$R",
                           "mul.hi.s16 H,$H,$H",
                           "mul.wide.s32 D,$R,$R",
                           "mul.wide.u32 D,$R,$R",
                           "mul.wide.u16 R,$H,$H",
                           "mad.wide.s32 D,$R,-12,$D",
                           "min.s32 R,$R,$R",
                           "max.s32 R,$R,$R",
                           "min.u32 R,$R,$R",
                           "max.u32 R,$R,$R",
                           "min.s64 D,$D,$D",
                           "max.u64 D,$D,$D",
                           "max.s16 H,$H,$H",
                           "div.s32 R,$R,$R",
                           "rem.u32 R,$R,$R",
                           "div.u32 R,%g,%lane",
                           "rem.s32 R,8388607,%t",
                           "and.b32 R,$R,$R",
                           "or.b64 D,$D,$D",
                           "xor.b32 R,$R,$R",
                           "not.b64 D,$D",
                           "and.pred P,$P,$P",
                           "or.pred P,$P,!$P",
                           "shl.b32 R,$R,$R",
                           "shl.b32 R,$R,%t",
                           "shl.b64 D,$D,%t",
                           "shr.s32 R,$R,%t",
                           "shr.u32 R,$R,%t",
                           "shr.s64 D,$D,%t",
                           "shr.u64 D,$D,$R",
                           "shr.s64 D,$D,5",
                           "shr.s16 H,$H,3",
                           "setp.lt.s32 P,$R,$R",
                           "setp.ge.u32 P,$R,$R",
                           "setp.gt.u32 P,$R,$R",
                           "setp.ne.b32 P,$R,$R",
                           "setp.le.s64 P,$D,$D",
                           "setp.lt.u64 P,$D,$D",
                           "setp.eq.s64 P,$D,$D",
                           "setp.lt.s16 P,$H,$H",
                           "setp.lt.xor.s32 P|P,$R,$R,$P",
                           "selp.b32 R,$R,$R,$P",
                           "selp.b64 D,$D,$D,$P",
                           "cvt.s64.s32 D,$R",
                           "cvt.u64.u32 D,$R",
                           "cvt.u32.u64 R,$D",
                           "cvt.s32.s16 R,$H",
                           "cvt.u32.u8 R,$R",
                           "cvt.u16.s8 H,$H",
                           "cvt.s64.s8 D,$R",
                           "mov.b64 D,{$R,$R}",
                           "mov.b64 {R,R},$D",
                           "mov.b32 R,{$H,$H}",
                           "mov.b32 {H,H},$R",
                           "add.f32 R,$F,$F",
                           "add.ftz.f32 R,$F,$F",
                           "sub.rn.f32 R,$F,$F",
                           "mul.f32 R,$F,$F",
                           "mul.ftz.f32 R,$F,$F",
                           "mul.rz.f32 R,$F,$F",
                           "fma.rn.f32 R,$F,$F,$F",
                           "fma.rn.ftz.f32 R,$F,$F,$F",
                           "div.rn.f32 R,$F,$F",
                           "sqrt.rn.f32 R,$F",
                           "sqrt.rn.ftz.f32 R,$F",
                           "min.f32 R,$F,$F",
                           "max.f32 R,$F,$F",
                           "max.ftz.f32 R,$F,$F",
                           "neg.f32 R,$F",
                           "abs.f32 R,$F",
                           "ex2.approx.f32 R,$F",
                           "setp.eq.f32 P,$F,$F",
                           "setp.ltu.f32 P,$F,$F",
                           "setp.ge.f32 P,$F,$F",
                           "setp.ne.f32 P,$F,$F",
                           "setp.nan.f32 P,$F,$F",
                           "cvt.rn.f32.s32 R,$R",
                           "cvt.rn.f32.u32 R,$R",
                           "cvt.rz.f32.s32 R,$R",
                           "cvt.f32.f16 R,$H",
                           "cvt.f32.bf16 R,$H",
                           "cvt.rn.f16.f32 H,$F",
                           "cvt.rn.bf16.f32 H,$F",
                           "cvt.rn.f16x2.f32 R,$F,$F",
                           "add.f16x2 R,$F,$F",
                           "popc.b32 R,$R",
                           "ld.global.u32 R,[%my_in]",
                           "ld.global.u16 D,[%in+6]",
                           "ld.global.s8 D,[%my_in+3]",
                           "ld.global.v4.u32 {R,R,R,R},[%in+32]",
                           "activemask.b32 R"};

/// Most values live for a few instructions, as in a compiler's output. Some are kept in variables,
/// which outlast branches and loops. Both kinds go into a digest.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {
    text = R"(.reg .b32 R<2000>, digest, turns<40>; .reg .b64 D<2000>; .reg .b16 H<2000>;
              .reg .pred P<2000>; mov.u32 digest, 0;)";
    for (unsigned i = 0; i < variables; ++i) {
      text += fmt::format(R"(ld.global.u32 R{0}, [%my_in+{1}]; ld.global.u32 %r0, [%my_in+{2}];
          mov.b64 D{0}, {{%r0, R{0}}}; mov.b32 {{H{0}, %h0}}, %r0; setp.lt.u32 P{0}, %r0, R{0};)",
                          i, 4 * below(800), 4 * below(800));
    }
    add_blocks(2);
    for (unsigned i = 0; i < variables; ++i) {
      for (const char kind : kinds) digest(fmt::format("{}{}", kind, i));
    }
    text += "st.global.u32 [%my_out], digest;\n";
  }

  std::string text;

 private:
  static constexpr unsigned variables = 4;
  static constexpr std::string_view kinds = "RDHP";

  unsigned below(std::size_t bound) { return random_() % bound; }
  std::string variable(char kind) { return fmt::format("{}{}", kind, below(variables)); }

  std::string source(char kind) {
    const bool may_be_integer = kind == 'R' || kind == 'D';
    if (may_be_integer && below(8) == 0) return std::array{"0", "-1", "7", "2147483648"}[below(4)];
    if (kind == 'R' && below(8) == 0) return std::array{"%tid.x", "%ctaid.x", "%ntid.x"}[below(3)];
    if (kind == 'F') kind = 'R';
    const std::vector<std::string>& values = values_[kind];
    if (values.empty() || below(4) == 0) return variable(kind);
    return below(2) == 0 ? values.back() : values[below(values.size())];
  }

  void digest(const std::string& name) {
    const std::map<char, std::string_view> to_word{
        {'R', "mov.b32 {1}, {0};"},
        {'D', "mov.b64 {{{1}, {2}}}, {0}; mad.lo.u32 {1}, {2}, 77, {1};"},
        {'H', "cvt.u32.u16 {1}, {0};"},
        {'P', "selp.u32 {1}, 5, 9, {0};"}};
    const std::string word = fmt::format("R{}", next_++);
    text += fmt::format(fmt::runtime(to_word.at(name[0])), name, word, fmt::format("R{}", next_++));
    text += fmt::format(
        " mad.lo.u32 digest, digest, 0x9e3779b1, {0}; shr.u32 {0}, digest, 15;"
        "xor.b32 digest, digest, {0};\n",
        word);
  }

  void add_instruction() {
    const bool is_guarded = below(6) == 0;
    if (is_guarded) text += fmt::format("@{}{} ", below(2) == 0 ? "!" : "", source('P'));
    std::vector<std::string> results;
    for (const char* c = forms[below(forms.size())]; *c != '\0'; ++c) {
      if (*c == '$') {
        text += source(*++c);
      } else if (kinds.find(*c) == std::string_view::npos) {
        text += *c;
      } else if (is_guarded || below(5) == 0) {
        text += results.emplace_back(fmt::format("{}{}", *c, next_variable_++ % variables));
      } else {
        text += results.emplace_back(fmt::format("{}{}", *c, next_++));
      }
    }
    text += ";\n";
    for (const std::string& result : results) values_[result[0]].push_back(result);
  }

  void add_straight_code() {
    for (unsigned left = below(3) == 0 ? below(40) : below(6); left > 0; --left) add_instruction();
    for (const auto& [kind, names] : std::exchange(values_, {})) {
      for (const std::string& name : names) {
        if (below(4) != 0) digest(name);
      }
    }
  }

  void add_blocks(unsigned depth) {
    add_straight_code();
    if (depth == 0) return;
    const unsigned label = labels_++;
    text +=
        fmt::format("setp.{}.u32 P{}, {}; @P{} bra skip{};\n", below(2) == 0 ? "lt" : "ge", next_,
                    std::array{"%t, 40", "%lane, 7", "%b, 1", "R0, R1"}[below(4)], next_, label);
    ++next_;
    add_blocks(depth - 1);
    text += fmt::format("skip{0}: and.b32 turns{0}, {1}, 3; again{0}:\n", label,
                        below(2) == 0 ? "digest" : "%b");
    add_blocks(depth - 1);
    text += fmt::format(
        "sub.s32 turns{0}, turns{0}, 1; setp.ge.s32 P{1}, turns{0}, 0; @P{1} bra again{0};\n",
        label, next_++);
  }

  std::mt19937 random_;
  std::map<char, std::vector<std::string>> values_;  ///< Those of the basic block so far.
  unsigned next_ = variables;
  unsigned next_variable_ = 0;
  unsigned labels_ = 0;
};

/// As floats too, they are the edges.
std::vector<std::uint32_t> edge_words(unsigned seed) {
  constexpr std::array<std::uint32_t, 16> edges{0,          1,          31,         64,
                                                0x80000000, 0x7fffffff, 0xffffffff, 0x7f800000,
                                                0xff800000, 0x7fc00001, 0x00800000, 0x007fffff,
                                                0x3f800000, 0x7f7fffff, 0x477ff000, 0x7c017e00};
  std::mt19937 random(seed);
  const unsigned rarity = 2 << seed % 8;
  std::vector<std::uint32_t> words(Rig::words);
  for (std::uint32_t& word : words) {
    word = random() % rarity == 0 ? edges[random() % edges.size()] : random();
    if (random() % rarity != 0) word = (word & 0x87ffffff) | 0x38000000;
  }
  return words;
}

TEST(Jit, GivesTheInterpretersBitsStepsAndCoverage) {
  if (!has_vector_unit()) GTEST_SKIP() << "this CPU has no AVX2";
  for (unsigned seed = 0; seed < 400; ++seed) {
    const std::string body = RandomProgram(seed).text;
    const auto run = [&](Tier tier, std::uint32_t compile_after) {
      // No counters, few enough to collide, or as many as a fuzzer has.
      std::vector<std::uint8_t> counters(std::array{0, 1 << 8, 1 << 14}[seed % 3]);
      Rig rig(body, {.blocks = 3, .threads = 52, .settings = {.counters = counters}}, tier);
      Tuning tuning = tuning_for(tier);
      tuning.compile_after = compile_after;
      rig.machine.tune(tuning);
      rig.machine.memory().write(rig.in, edge_words(seed).data(), 4 * Rig::words);
      const std::optional<Fault> fault = rig.run();
      EXPECT_FALSE(fault) << fault->message;
      EXPECT_EQ(rig.machine.compiled_blocks() > 0, tier == Tier::compiled);
      std::vector<std::uint64_t> hits;
      for (const LineCoverage& line : rig.machine.line_coverage()) hits.push_back(line.hits);
      return std::tuple(rig.read_out(), rig.machine.steps(), hits, counters);
    };
    const auto expected = run(Tier::portable, 0);
    ASSERT_TRUE(run(Tier::compiled, 0) == expected) << "seed " << seed << "\n" << body;
    ASSERT_TRUE(run(Tier::compiled, 2) == expected) << "seed " << seed << "\n" << body;
  }
}

TEST(Jit, InterpretsWhatItHasNoRoomFor) {
  std::string body = "mov.u32 %r0, %g;";
  for (int i = 0; i < 400; ++i) {
    body += fmt::format(R"(and.b32 %r1, %r0, 16; setp.eq.u32 %p0, %r1, 0; @%p0 bra skip{0};
        xor.b32 %r0, %r0, {0}; skip{0}: mad.lo.u32 %r0, %r0, 13, %t;)",
                        i);
  }
  body += "st.global.u32 [%my_out], %r0;";
  const auto run = [&](std::size_t compiled_bytes) {
    Rig rig(body, {.blocks = 3, .threads = 52});
    rig.machine.tune({.compile_after = 0, .compiled_bytes = compiled_bytes});
    EXPECT_FALSE(rig.run());
    const std::uint64_t first = rig.machine.compiled_blocks();
    EXPECT_FALSE(rig.run());
    return std::tuple(rig.read_out(), first, rig.machine.compiled_blocks() - first);
  };
  const auto [expected, all, none] = run(Tuning{}.compiled_bytes);
  const auto [values, some, again] = run(Pages::mapped_from);
  EXPECT_EQ(values, expected);
  if (!has_vector_unit()) return;
  EXPECT_EQ(none, 0);
  EXPECT_LT(some, all);
  EXPECT_EQ(again, some);
}

TEST(Jit, InterpretsWhereAProgramMayNotMakeCode) {
  // PR_SET_MDWE and PR_GET_MDWE, from Linux 6.3 on.
  constexpr int deny_making_code = 65;
  if (prctl(deny_making_code + 1, 0L, 0L, 0L, 0L) < 0) GTEST_SKIP() << "this kernel cannot deny it";
  const auto is_interpreted = [] {
    prctl(deny_making_code, 1L, 0L, 0L, 0L);
    Rig rig("st.global.u32 [%my_out], %g;");
    return !rig.run() && !rig.run() && rig.read_out()[31] == 31 &&
           rig.machine.compiled_blocks() == 0;
  };
  EXPECT_EXIT(std::_Exit(is_interpreted() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(Jit, ReportsAnIndexThatWrapsAround) {
  // The bytes after the first lane's are there, but the last lanes are gigabytes from them.
  for (const auto& [type, first] : {std::pair{"u32", 0xfffffff0ULL}, {"s32", 0x7ffffff0ULL}}) {
    expect_twins(FaultKind::out_of_bounds, fmt::format(R"(add.u32 %r0, %lane, {1};
        <<||max.{0} %r0, %r0, {1};>>
        mad.wide.{0} %rd0, %r0, 4, %in; ld.global.u32 %r1, [%rd0+-{2}]; // fault
        st.global.u32 [%my_out], %r1;)",
                                                       type, first, 4 * first));
  }
}

TEST(Jit, CountsIntoTheCountersOfTheLatestSettings) {
  std::vector<std::uint8_t> first(64);
  std::vector<std::uint8_t> second(64);
  Rig rig("setp.lt.u32 %p0, %t, 5; selp.u32 %r0, 1, 2, %p0;", {.settings = {.counters = first}});
  ASSERT_FALSE(rig.run());
  rig.machine.configure({.counters = second});
  ASSERT_FALSE(rig.run());
  EXPECT_EQ(std::ranges::count(first, 1), 1);
  EXPECT_EQ(second, first);
}

}  // namespace
}  // namespace wf::sim::test
