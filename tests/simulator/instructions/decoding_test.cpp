// What decodes, what is refused, and how undefined bits pass through value instructions.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <sstream>

#include "tests/hardware/recorder/edge_operands.hpp"
#include "tests/simulator/instructions/probe.hpp"

namespace wf::sim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A statement with operands of the right sizes for a form from ptx-forms.tsv.
class Statement {
 public:
  explicit Statement(const std::string& form) : form_(form) {
    std::istringstream words(form);
    for (std::string word; std::getline(words, word, '.');) {
      if (recorder::width_of(word) != 0) types_.push_back(word);
    }
  }

  /// In a pattern, D and T are registers of the first and last type, W one of twice the last's
  /// size, V a vector as `.v2` or `.x4` says, and F eight registers.
  [[nodiscard]] std::string text() const {
    std::string text = form_ + " ";
    for (const char c : pattern()) {
      if (c == 'D') text += register_for(types_.front(), 1);
      if (c == 'T') text += register_for(types_.back(), 1);
      if (c == 'W') text += register_for(types_.back(), 2);
      if (c == 'V')
        text += vector_of(has(".v2") || has(".x2") ? 2 : has(".v4") || has(".x4") ? 4 : 1);
      if (c == 'F') text += "{r0,r1,r2,r3,r4,r5,r6,r7}";
      if (c < 'A' || c > 'Z') text += c;
    }
    return text + ";";
  }

 private:
  [[nodiscard]] bool has(std::string_view part) const {
    return form_.find(part) != std::string::npos;
  }

  static std::string register_for(const std::string& type, unsigned scale, int index = 0) {
    const unsigned bits = recorder::width_of(type) * scale;
    return fmt::format("{}{}", bits == 1 ? "p" : bits <= 16 ? "h" : bits == 32 ? "r" : "d", index);
  }

  [[nodiscard]] std::string vector_of(int count) const {
    std::string text = register_for(types_.back(), 1);
    for (int i = 1; i < count; ++i) text += "," + register_for(types_.back(), 1, i);
    return count == 1 ? text : "{" + text + "}";
  }

  /// The pattern of the longest prefix of the form.
  [[nodiscard]] std::string_view pattern() const {
    static const std::map<std::string, std::string_view> patterns = [] {
      const std::pair<std::string, std::string_view> rows[] = {
          {"add addc sub subc mul div rem min max and or xor copysign bmsk", "T,T,T"},
          {"abs neg not mov brev cvta rcp sqrt rsqrt sin cos lg2 ex2", "T,T"},
          {"fma mad madc prmt shf", "T,T,T,T"},
          {"mul.wide", "W,T,T"},
          {"mad.wide", "W,T,T,W"},
          {"shl shr", "T,T,r0"},
          {"clz popc bfind", "r0,T"},
          {"bfi", "T,T,T,r0,r0"},
          {"cvt", "D,T"},
          {"set", "D,T,T"},
          {"setp", "p0,T,T"},
          {"selp", "T,T,T,p0"},
          {"ld ldmatrix", "V,[in]"},
          {"st", "[out],V"},
          {"ld.param", "V,[slot]"},
          {"st.param", "[slot],V"},
          {"prefetch mbarrier.inval cp.async.mbarrier", "[in]"},
          {"atom", "T,[in],T"},
          {"atom.cas atom.global.cas", "T,[in],T,T"},
          {"red", "[in],T"},
          {"bra", "done"},
          {"call", "callee"},
          {"activemask nanosleep", "r0"},
          {"ret exit trap membar fence cp.async.commit_group", ""},
          {"bar barrier cp.async.wait_group", "0"},
          {"bar.red", "p0,0,p1"},
          {"bar.warp", "-1"},
          {"shfl", "r0,r1,1,31,-1"},
          {"vote", "T,p1,-1"},
          {"match redux", "r0,T,-1"},
          {"cp.async", "[r0],[in],16"},
          {"mbarrier.init", "[r0],32"},
          {"mbarrier.arrive", "d0,[r0]"},
          {"mbarrier.test_wait", "p0,[r0],d0"},
          {"mbarrier.test_wait.parity", "p0,[r0],r1"},
          {"mma", "{r0,r1,r2,r3},{r0,r1,r2,r3},{r0,r1},{r0,r1,r2,r3}"},
          {"wmma.load", "F,[in],r9"},
          {"wmma.store", "[out],F,r9"},
          {"wmma.mma", "F,F,F,F"}};
      std::map<std::string, std::string_view> by_prefix;
      for (const auto& [prefixes, pattern] : rows) {
        std::istringstream words(prefixes);
        for (std::string prefix; words >> prefix;) by_prefix[prefix] = pattern;
      }
      return by_prefix;
    }();
    std::string prefix = form_;
    while (!patterns.contains(prefix) && prefix.find('.') != std::string::npos) {
      prefix.resize(prefix.rfind('.'));
    }
    return patterns.at(prefix);
  }

  std::string form_;
  std::vector<std::string> types_;
};

constexpr std::string_view declarations =
    ".reg .pred p<4>; .reg .b16 h<4>; .param .align 16 .b8 slot[16]; done:\n";

TEST(Decoding, EveryFormThatRealCodeUses) {
  std::ifstream table(WARPFUZZ_SOURCE_DIR "/tests/simulator/instructions/ptx-forms.tsv");
  std::string statements(declarations);
  std::string line;
  std::getline(table, line);
  int forms = 0;
  for (; std::getline(table, line); ++forms) {
    statements += Statement(line.substr(0, line.find('\t'))).text() + "\n";
  }
  EXPECT_EQ(forms, 441);
  EXPECT_THAT(unsupported_in(statements), IsEmpty());
}

TEST(Decoding, RefusesWhatItWouldOtherwiseIgnore) {
  for (const std::string statement :
       {"add.novel.s32 r0,r1,r2",
        "add.sat.u32 r0,r1,r2",
        "add.ftz.f64 d0,d1,d2",
        "add.rz.f16 h0,h1,h2",
        "add.s32 r0,r1",
        "add.s32 r0,r1,r2,r3",
        "div.rn.f32x2 d0,d1,d2",
        "mul.rn.f32.f16 r0,h0,r1",
        "cvt.sat.s32.s16 r0,h0",
        "wgmma.fence.sync.aligned",
        "setmaxnreg.inc.sync.aligned.u32 250",
        "atom.global.add.v2.u32 {r0,r1},[in],{r2,r3}",
        "fma.rn.oob.f16 h0,h1,h2,h3",
        "mul.s32 r0,r1,r2",
        "div.f32 r0,r1,r2",
        "sin.f32 r0,r1",
        "setp.ltu.s32 p0,r0,r1",
        "setp.lt.b32 p0,r0,r1",
        "cvt.f16.f32 h0,r0",
        "cvt.rn.s32.f32 r0,r1",
        "cvt.rs.f16x2.f32 r0,r1,r2,r3",
        "vadd4.u32.u32.u32 r0.b0,r1,r2,r3",
        "mov.b32 r0,{h0,h1,h2}",
        "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r0,r1},{r0,r1},{r0,r1},{r0,r1},r0,0",
        ("mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 "
         "{r0,r1,r2,r3},{r0,r1},{r0,r1},{r0,r1,r2,r3}"),
        "tex.1d.v4.f32.s32 {r0,r1,r2,r3},[d0,{r4}]"}) {
    EXPECT_THAT(unsupported_in(std::string(declarations) + statement + ";"),
                ElementsAre(HasSubstr(statement.substr(0, statement.find(' ')))))
        << statement;
  }
}

TEST(Decoding, EveryTierGivesTheSameBits) {
  for (const recorder::Form& form : recorder::all_forms()) {
    const Words operands = recorder::edge_operands(form);
    const auto run = [&](Tier tier) {
      Words results = run_form(form.name, operands, tier);
      // Which of two NaNs a double operation keeps is the host compiler's choice.
      std::ranges::replace_if(
          results,
          [&](std::uint64_t bits) { return form.result == "f64" && bits << 1 > 0x7FFULL << 53; },
          ~0ULL);
      return results;
    };
    const Words portable = run(Tier::portable);
    EXPECT_EQ(run(Tier::vector), portable) << form.name;
    EXPECT_EQ(run(Tier::compiled), portable) << form.name;
  }
}

/// Which bytes of r0 are defined after `code`, lowest first, where r1 is undefined and r2 is not.
std::string defined_bytes(std::string_view code) {
  const WarpRun run = run_warp(fmt::format("{} ld.global.b32 r2,[in]; ld.global.b32 r1,[in+4]; {};"
                                           "setp.eq.u32 p3,lane,0; @p3 st.global.b32 [out],r0;",
                                           declarations, code),
                               {1}, 1);
  std::string bytes;
  for (const ByteState state : run.states) bytes += state == ByteState::defined ? 'y' : 'n';
  return run.fault ? run.fault->message : bytes;
}

TEST(Definedness, FollowsTheBitsThatAnInstructionUses) {
  EXPECT_EQ(defined_bytes("add.f32 r0,r1,r2"), "nnnn");
  EXPECT_EQ(defined_bytes("and.b32 r0,r1,0xFF00"), "ynyy");
  EXPECT_EQ(defined_bytes("shr.u32 r0,r1,24"), "nyyy");
  EXPECT_EQ(defined_bytes("shr.u32 r0,r2,r1"), "nnnn");
  EXPECT_EQ(defined_bytes("bfi.b32 r0,r2,r1,8,16"), "nyyn");
  EXPECT_EQ(defined_bytes("prmt.b32 r0,r1,r2,0x7054"), "yyny");
  EXPECT_EQ(defined_bytes("cvt.u32.u8 r0,r1"), "nyyy");
  EXPECT_EQ(defined_bytes("mov.b64 d0,{r2,r1}; cvt.u32.u64 r0,d0"), "yyyy");
  EXPECT_EQ(defined_bytes("setp.eq.u32 p0,r2,1; selp.b32 r0,r2,r1,p0"), "yyyy");
  EXPECT_EQ(defined_bytes("cvt.rn.f16x2.f32 r0,r1,r2"), "yynn");
  EXPECT_EQ(defined_bytes("prmt.b32 r3,r1,r2,0x1054; fma.rn.ftz.f16x2 r0,r3,r3,r2"), "yynn");
  EXPECT_EQ(defined_bytes("prmt.b32 r3,r1,r2,0x1054; set.lt.u32.f16x2 r0,r3,r2"), "yynn");
  EXPECT_EQ(defined_bytes("prmt.b32 r3,r1,r2,0x1054; mov.b32 {h0,h1},r3; cvt.f32.f16 r0,h0"),
            "yyyy");
  EXPECT_EQ(defined_bytes("vabsdiff4.u32.u32.u32 r0,r2,r2,r1"), "yyyy");
}

}  // namespace
}  // namespace wf::sim::test
