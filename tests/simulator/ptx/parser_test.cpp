#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <string>

#include "simulator/ptx/module.hpp"

namespace wf::sim::ptx {
namespace {

using Kind = Operand::Kind;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view header = ".version 9.0\n.target sm_80\n.address_size 64\n";

class Parser : public testing::Test {
 protected:
  const Module& module(std::string_view text) {
    text_ = std::string(header) + std::string(text);
    module_ = parse_module(text_);
    return module_;
  }

  /// `statements` start on line 4.
  Body body(std::string_view statements) {
    module(".global .b32 table[8]; .entry k(.param .u64 p) {" + std::string(statements) + "}");
    return parse_body(module_, module_.functions.back());
  }

  std::uint64_t constant(const std::string& text) {
    return body(".reg .b64 r; mov.b64 r, " + text + ";").instructions[0].operands[1].bits;
  }

  template <class Parse>
  static std::string error_of(Parse parse) {
    try {
      parse();
    } catch (const ParseError& error) {
      return error.what();
    }
    return "no error";
  }
  std::string module_error(const std::string& text) {
    return error_of([&] { module(text); });
  }
  std::string body_error(const std::string& text) {
    return error_of([&] { body(text); });
  }

 private:
  std::string text_;
  Module module_;
};

TEST_F(Parser, ReadsAKernelsSignature) {
  const Module& parsed = module(R"(
    .visible .entry k(.param .u64 .ptr .global .align 16 p, .param .align 8 .b8 s[24])
    .maxntid 128, 1, 1 .minnctapersm 2 .reqntid 4, 8 { ret; })");
  EXPECT_EQ(parsed.version, 90);
  EXPECT_EQ(parsed.target, 80);
  const Function& kernel = parsed.functions.at(parsed.symbols.at("k").index);
  EXPECT_TRUE(kernel.is_kernel && kernel.is_visible);
  EXPECT_EQ(kernel.parameters.at(0).alignment, 8);
  EXPECT_EQ(kernel.parameters.at(1).size, 24);
  EXPECT_EQ(kernel.max_threads, (Extents{128, 1, 1}));
  EXPECT_EQ(kernel.required_threads, (Extents{4, 8, 1}));
}

TEST_F(Parser, JoinsADeclarationWithItsDefinition) {
  const Module& parsed = module(R"(
    .func (.param .b32 r) f(.param .b32 a);
    .extern .func g();
    .func (.param .b32 out) f(.param .b32 in) { ret; })");
  ASSERT_EQ(parsed.functions.size(), 2);
  EXPECT_EQ(parsed.functions[0].text, "{ ret; }");
  EXPECT_EQ(parsed.functions[0].results.at(0).name, "out");
  EXPECT_EQ(parsed.functions[1].text, "");
}

TEST_F(Parser, FindsBodiesWithoutReadingThem) {
  const Module& parsed = module(R"(.entry a() { not ` PTX // }
    /* } */ .pragma "}"; { 1 / 2 } }
    .entry b() { ret; })");
  ASSERT_EQ(parsed.functions.size(), 2);
  EXPECT_EQ(parsed.functions[1].ptx_line, 6);
  EXPECT_EQ(parse_body(parsed, parsed.functions[1]).instructions.size(), 1);
  EXPECT_THROW(parse_body(parsed, parsed.functions[0]), ParseError);
}

TEST_F(Parser, ReadsInitializers) {
  const auto& variables = module(R"(
    .global .align 4 .b8 few[40] = {1, 0, 2};
    .const .s16 rows[2][2] = {{-1}, {3, 4}};
    .global .attribute(.managed) .f32 one = 1.0;
    .global .u8 open[] = {7, 8};
    .extern .shared .align 16 .b8 dynamic[];)")
                              .variables;
  EXPECT_EQ(variables.at(0).size, 40);
  EXPECT_THAT(variables.at(0).initializer, ElementsAre(1, 0, 2));
  EXPECT_THAT(variables.at(1).initializer, ElementsAre(255, 255, 0, 0, 3, 0, 4, 0));
  EXPECT_THAT(variables.at(2).initializer, ElementsAre(0, 0, 0x80, 0x3F));
  EXPECT_TRUE(variables.at(2).is_managed);
  EXPECT_EQ(variables.at(3).size, 2);
  EXPECT_TRUE(variables.at(4).is_extern && variables.at(4).size == 0);
}

TEST_F(Parser, ReadsAddressesInInitializers) {
  const auto& variables = module(R"(
    .func f();
    .global .u64 table[3] = {5, generic(table)+12, f};
    .global .u8 packed[2] = {1, 0xFF00(generic(table))};)")
                              .variables;
  const auto& whole = variables.at(0).relocations;
  ASSERT_EQ(whole.size(), 2);
  EXPECT_TRUE(whole[0].offset == 8 && whole[0].addend == 12);
  EXPECT_TRUE(whole[1].offset == 16 && whole[1].symbol.is_function);
  const Relocation& part = variables.at(1).relocations.at(0);
  EXPECT_TRUE(part.offset == 1 && part.first_byte == 1 && part.bytes == 1);
}

TEST_F(Parser, ReadsFilesAfterTheirUsesAndSkipsDebugSections) {
  const Module& parsed = module(R"(.entry k() { .loc 1 2 3 ret; }
    .file 1 "/a b/caf\303\251\\x.cu", 1700000000, 12
    .section .debug_str { $L__info_string0: .b8 95,90 .b64 $L__func_begin0 }
    .section .debug_macinfo { })");
  EXPECT_EQ(parsed.files.at(1), "/a b/café\\x.cu");
}

TEST(ParserText, AcceptsAByteOrderMarkCrlfAndATerminator) {
  using namespace std::string_view_literals;
  const Module parsed =
      parse_module("\xEF\xBB\xBF.version 8.0\r\n.entry k()\r\n{\r\nret;\r\n}\0"sv);
  EXPECT_EQ(parse_body(parsed, parsed.functions.at(0)).instructions.at(0).ptx_line, 4);
}

TEST_F(Parser, SplitsAnInstruction) {
  const Body parsed = body(R"(.reg .pred %p<2>; .reg .b64 %rd<9>; .reg .f32 a, b;
    @!%p1 ld.global.L1::evict_last .v2.f32 {a, b}, [%rd8+-4];)");
  const Instruction& load = parsed.instructions.at(0);
  EXPECT_EQ(load.opcode, "ld");
  EXPECT_THAT(load.modifiers, ElementsAre("global", "L1::evict_last", "v2", "f32"));
  EXPECT_TRUE(load.guard && load.guard->negated);
  EXPECT_EQ(load.operands.at(0).elements.size(), 2);
  EXPECT_EQ(load.operands.at(1).offset, -4);
  EXPECT_EQ(parsed.registers.at(load.operands[1].elements.at(0).index).name, "%rd8");
  EXPECT_EQ(parsed.registers.size(), 4);
}

TEST_F(Parser, TellsOperandKindsApart) {
  const auto operands = body(R"(.reg .pred p, q; .reg .v2 .b32 v;
    any p|q, !p, %tid.x, _, table+4, table[2], [table+8], k, v, v.y, 0f3F800000, -1.5e-1;)")
                            .instructions.at(0)
                            .operands;
  std::vector<Kind> kinds(operands.size());
  std::ranges::transform(operands, kinds.begin(), &Operand::kind);
  ASSERT_THAT(kinds, ElementsAre(Kind::pair, Kind::reg, Kind::special, Kind::sink,
                                 Kind::module_variable, Kind::module_variable, Kind::address,
                                 Kind::function, Kind::vector, Kind::reg, Kind::f32, Kind::f64));
  EXPECT_TRUE(operands[1].negated);
  EXPECT_EQ(operands[4].offset, 4);
  EXPECT_EQ(operands[5].offset, 8);
  EXPECT_TRUE(operands[6].offset == 8 && operands[6].elements.at(0).offset == 0);
  EXPECT_EQ(operands[9].index, operands[8].elements.at(1).index);
  EXPECT_EQ(std::bit_cast<double>(operands[11].bits), -0.15);
}

TEST_F(Parser, InnerScopesShadowRegistersAndLabels) {
  const auto code = body(R"(.reg .b32 %r<3>;
    L: mov.b32 %r1, 0;
    {.reg.b16 %r1; mov.b16 %r1, 0; bra L; L: }
    mov.b32 %r1, 0; bra L;)")
                        .instructions;
  EXPECT_NE(code.at(0).operands[0].index, code.at(1).operands[0].index);
  EXPECT_EQ(code.at(0).operands[0].index, code.at(3).operands[0].index);
  EXPECT_EQ(code.at(2).operands[0].index, 3);
  EXPECT_EQ(code.at(4).operands[0].index, 0);
}

TEST_F(Parser, ReadsIndirectCallsAndBranchTables) {
  const Body parsed = body(R"(.reg .b64 f; .reg .b32 i;
    { .param .b32 in; .param .b32 out;
      proto : .callprototype (.param .b32 _) _ (.param .b32 _);
      call (out), f, (in), proto; }
    targets: .branchtargets B, A;
    brx.idx i, targets;
    A: ret; B: ret;)");
  const auto& call = parsed.instructions.at(0).operands;
  EXPECT_EQ(parsed.variables.at(call.at(0).elements.at(0).index).name, "out");
  EXPECT_EQ(call.at(3).kind, Kind::prototype);
  const auto& targets = parsed.instructions.at(1).operands.at(1).elements;
  EXPECT_TRUE(targets.at(0).index == 3 && targets.at(1).index == 2);
}

TEST_F(Parser, FollowsInliningOutwards) {
  const Body parsed = body(R"(
    .loc 1 40 2
    .loc 2 7 1, function_name $L__info_string0, inlined_at 1 40 2
    .loc 3 900 5, function_name $L__info_string1+4, inlined_at 2 7 1
    ret;)");
  std::vector<std::uint32_t> lines;
  for (auto at = parsed.instructions.at(0).location; at != no_location;
       at = parsed.locations.at(at).inlined_at) {
    lines.push_back(parsed.locations.at(at).line);
  }
  EXPECT_THAT(lines, ElementsAre(900, 7, 40));
}

TEST_F(Parser, EvaluatesConstantsAsC) {
  EXPECT_EQ(constant("0x1e+1"), 31);
  EXPECT_EQ(constant("017 + 0b11 + 4U"), 22);
  EXPECT_EQ(constant("(0xF0 & 0xCC) | 0xAA"), 0xEA);
  EXPECT_EQ(constant("1 + 2 * 3 << 1"), 14);
  EXPECT_EQ(constant("-7 / 2"), -3);
  EXPECT_EQ(constant("-8 >> 1"), -4);
  EXPECT_EQ(constant("-1 < 0 ? WARP_SZ : 5"), 32);
  EXPECT_EQ(constant("(.u64) -1 < 0"), 0);
  EXPECT_EQ(constant("-9223372036854775808"), std::uint64_t{1} << 63);
}

TEST_F(Parser, ErrorsNameTheLineAndTheCause) {
  EXPECT_EQ(body_error("\n\nbra nowhere;"), "PTX line 6: nowhere is not declared");
  EXPECT_EQ(body_error("ret\n"), "PTX line 5: expected an operand, found '}'");
  EXPECT_THAT(body_error(".reg .b32 r<2>; mov.b32 r2, 0;"), HasSubstr("r2 is not declared"));
  EXPECT_THAT(body_error(".reg .b32 r; @r ret;"), HasSubstr("r is not a predicate"));
  EXPECT_THAT(body_error(".reg .b32 r, r;"), HasSubstr("declared twice"));
  EXPECT_THAT(body_error("any 1 / 0;"), HasSubstr("divided by zero"));
  EXPECT_THAT(body_error("any 18446744073709551616;"), HasSubstr("fits 64 bits"));
  EXPECT_EQ(module_error(".entry k() {\n\n"), "PTX line 4: this '{' is never closed");
  EXPECT_THAT(module_error(".global .b8 a[1] = {1, 2};"), HasSubstr("too many values for a"));
  EXPECT_THAT(module_error(".global .align 3 .b8 a;"), HasSubstr("power of two"));
  EXPECT_THAT(module_error(".entry k() {} .entry k() {}"), HasSubstr("k is defined twice"));
  EXPECT_THAT(error_of([] { parse_module("\177ELF"); }), HasSubstr("unexpected byte 0x7f"));
}

TEST_F(Parser, RefusesWhatPassesItsLimits) {
  EXPECT_THAT(body_error(std::string(100, '{') + std::string(100, '}')), HasSubstr("64 deep"));
  EXPECT_THAT(body_error("any " + std::string(100000, '(') + ";"), HasSubstr("64 deep"));
  EXPECT_THAT(module_error(".global .b64 a[1 << 40];"), HasSubstr("larger than"));
  EXPECT_THAT(module_error(".global .b8 a[2][1 << 30] = {{1}, {1}};"), HasSubstr("skips more"));
}

}  // namespace
}  // namespace wf::sim::ptx
