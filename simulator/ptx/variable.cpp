#include "simulator/ptx/variable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>

#include "simulator/ptx/constant.hpp"
#include "simulator/ptx/limits.hpp"

namespace wf::sim::ptx {
namespace {

std::uint32_t parse_alignment(Lexer& lexer) {
  const std::uint64_t alignment = parse_count(lexer, "an alignment", max_alignment);
  if (!std::has_single_bit(alignment)) lexer.fail("an alignment must be a power of two");
  return static_cast<std::uint32_t>(alignment);
}

/// `.ptr.global.align 16` describes what a parameter points to, and not the parameter.
void skip_pointer_attributes(Lexer& lexer) {
  if (space_declared_by(lexer.peek().text)) lexer.take();
  if (lexer.accept(".align")) parse_alignment(lexer);
}

/// Writes one variable's initial bytes, in ascending order.
class Initializer {
 public:
  Initializer(Lexer& lexer, const Module& module, Variable& variable)
      : lexer_(lexer), module_(module), variable_(variable), width_(size_of(variable.type)) {}

  /// Parses the value of the `bytes` at `offset`, whose rows have the sizes `strides`, outermost
  /// first. Returns the offset past the last row given.
  std::uint64_t parse(std::uint64_t offset, std::uint64_t bytes,
                      std::span<const std::uint64_t> strides) {
    if (strides.empty()) {
      parse_scalar(offset);
      return offset + width_;
    }
    const std::uint64_t end = offset + bytes;
    lexer_.expect("{");
    if (lexer_.accept("}")) return offset;
    do {
      // As in C, a list may leave out its inner braces.
      const bool nested = lexer_.at("{");
      const std::uint64_t step = nested ? strides.front() : width_;
      if (step > end - offset) lexer_.fail(fmt::format("too many values for {}", variable_.name));
      parse(offset, step, nested ? strides.subspan(1) : strides.first(0));
      offset += step;
    } while (lexer_.accept(","));
    lexer_.expect("}");
    return offset;
  }

 private:
  void parse_scalar(std::uint64_t offset) {
    if (!at_constant(lexer_)) return relocate(offset, 0, width_);
    const Operand value = parse_constant(lexer_);
    if (!lexer_.accept("(")) return store(offset, bits_of(value));
    // `0xFF00(x)` is byte 1 of x.
    const int shift = std::countr_zero(value.bits);
    if (shift % 8 != 0 || shift == 64 || value.bits >> shift != 0xFF) {
      lexer_.fail("a mask must select one byte");
    }
    if (at_constant(lexer_)) {
      store(offset, parse_integer(lexer_) >> shift & 0xFF);
    } else {
      relocate(offset, shift / 8, 1);
    }
    lexer_.expect(")");
  }

  [[nodiscard]] std::uint64_t bits_of(const Operand& value) const {
    const Type type = variable_.type;
    if (value.kind == Operand::Kind::f64 && width_ == 4) {
      return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(value.bits)));
    }
    if (value.kind == Operand::Kind::f32 && type == Type::f64) {
      const auto single = std::bit_cast<float>(static_cast<std::uint32_t>(value.bits));
      return std::bit_cast<std::uint64_t>(static_cast<double>(single));
    }
    const bool fits = value.kind == Operand::Kind::integer ? is_bits(type) || is_integer(type)
                                                           : width_ >= 4 && !is_integer(type);
    if (!fits) lexer_.fail(fmt::format("this value is no .{}", name_of(type)));
    return value.bits;
  }

  void store(std::uint64_t offset, std::uint64_t bits) {
    std::vector<std::uint8_t>& bytes = variable_.initializer;
    if (offset - bytes.size() > max_initializer_gap) {
      lexer_.fail(fmt::format("an initializer skips more than {} bytes", max_initializer_gap));
    }
    bytes.resize(offset);
    for (unsigned i = 0; i < width_; ++i, bits >>= 8) {
      bytes.push_back(static_cast<std::uint8_t>(bits));
    }
  }

  void relocate(std::uint64_t offset, unsigned first_byte, unsigned bytes) {
    const bool generic = lexer_.accept("generic");
    if (generic) lexer_.expect("(");
    const auto symbol = module_.symbols.find(lexer_.peek().text);
    if (symbol == module_.symbols.end()) lexer_.fail_expecting("a value or a declared name");
    lexer_.take();
    if (generic) lexer_.expect(")");
    store(offset, 0);
    variable_.relocations.push_back({.offset = offset,
                                     .symbol = symbol->second,
                                     .addend = parse_offset(lexer_),
                                     .first_byte = static_cast<std::uint8_t>(first_byte),
                                     .bytes = static_cast<std::uint8_t>(std::min(bytes, 8U))});
  }

  Lexer& lexer_;
  const Module& module_;
  Variable& variable_;
  unsigned width_;
};

/// The extents of `[2][3]`, with 0 for `[]`.
std::vector<std::uint64_t> parse_extents(Lexer& lexer) {
  std::vector<std::uint64_t> extents;
  while (lexer.accept("[")) {
    if (extents.size() == max_nesting) {
      lexer.fail(fmt::format("an array has more than {} dimensions", max_nesting));
    }
    extents.push_back(lexer.at("]") ? 0 : parse_integer(lexer));
    lexer.expect("]");
  }
  return extents;
}

}  // namespace

std::optional<Space> space_declared_by(std::string_view directive) {
  if (directive == ".global") return Space::global;
  if (directive == ".const") return Space::constant;
  if (directive == ".shared") return Space::shared;
  if (directive == ".local") return Space::local;
  if (directive == ".param") return Space::param;
  return std::nullopt;
}

Attributes parse_attributes(Lexer& lexer) {
  Attributes attributes;
  std::optional<Type> type;
  while (lexer.at(Token::Kind::directive)) {
    if (lexer.accept(".align")) {
      attributes.alignment = parse_alignment(lexer);
    } else if (lexer.accept(".ptr")) {
      skip_pointer_attributes(lexer);
    } else if (lexer.accept(".attribute")) {
      lexer.expect("(");
      lexer.expect(".managed");
      lexer.expect(")");
      attributes.is_managed = true;
    } else if (lexer.at(".v2") || lexer.at(".v4") || lexer.at(".v8")) {
      attributes.vector = lexer.take().text[2] - '0';
    } else {
      if (type) lexer.fail_expecting("a name");
      type = type_named(lexer.peek().text.substr(1));
      if (!type) break;
      lexer.take();
    }
  }
  if (!type) lexer.fail_expecting("a type");
  attributes.type = *type;
  return attributes;
}

Variable parse_declarator(Lexer& lexer, Space space, const Attributes& attributes,
                          const Module& module) {
  const std::uint32_t natural_alignment = size_of(attributes.type) * attributes.vector;
  Variable variable{
      .name = lexer.expect(Token::Kind::word, "a variable's name"),
      .space = space,
      .type = attributes.type,
      .size = size_of(attributes.type),
      .alignment = attributes.alignment != 0 ? attributes.alignment : natural_alignment,
      .is_managed = attributes.is_managed};

  std::vector<std::uint64_t> extents = parse_extents(lexer);
  if (attributes.vector > 1) extents.push_back(attributes.vector);
  std::vector<std::uint64_t> strides(extents.size());
  for (std::size_t i = extents.size(); i-- > 0;) {
    if (variable.size == 0) lexer.fail("only an array's first dimension may be left open");
    if (extents[i] > max_variable_bytes / variable.size) {
      lexer.fail(fmt::format("{} is larger than {} bytes", variable.name, max_variable_bytes));
    }
    strides[i] = variable.size;
    variable.size *= extents[i];
  }

  if (lexer.accept("=")) {
    const bool open = variable.size == 0;
    const std::uint64_t end = Initializer(lexer, module, variable)
                                  .parse(0, open ? max_variable_bytes : variable.size, strides);
    if (open) variable.size = end;
  }
  return variable;
}

}  // namespace wf::sim::ptx
