#include "simulator/ptx/constant.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "simulator/ptx/limits.hpp"

namespace wf::sim::ptx {
namespace {

using Kind = Operand::Kind;

struct Value {
  Kind kind = Kind::integer;
  std::uint64_t bits = 0;
  bool is_unsigned = false;
};

Value truth(bool holds) { return {.bits = holds ? 1U : 0U}; }

std::optional<std::uint64_t> digits_value(std::string_view digits, int base) {
  std::uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, value, base);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

std::optional<Value> hexadecimal_float(std::string_view digits, Kind kind, std::size_t length) {
  const auto bits = digits_value(digits, 16);
  if (!bits || digits.size() != length) return std::nullopt;
  return Value{.kind = kind, .bits = *bits};
}

std::optional<Value> decimal_float(std::string_view text) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return Value{.kind = Kind::f64, .bits = std::bit_cast<std::uint64_t>(value)};
}

std::optional<Value> literal_value(std::string_view text) {
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'f') return hexadecimal_float(text.substr(2), Kind::f32, 8);
  if (prefix == 'd') return hexadecimal_float(text.substr(2), Kind::f64, 16);
  const auto marks_float = [](char c) { return c == '.' || c == 'e' || c == 'E'; };
  if (prefix != 'x' && std::ranges::any_of(text, marks_float)) return decimal_float(text);
  const bool suffixed = text.ends_with('U');
  if (suffixed) text.remove_suffix(1);
  const auto bits = prefix == 'x'   ? digits_value(text.substr(2), 16)
                    : prefix == 'b' ? digits_value(text.substr(2), 2)
                                    : digits_value(text, text.starts_with('0') ? 8 : 10);
  if (!bits) return std::nullopt;
  return Value{.bits = *bits, .is_unsigned = suffixed || *bits > INT64_MAX};
}

Value parse_literal(Lexer& lexer) {
  if (lexer.accept("WARP_SZ")) return {.bits = 32};
  const auto value =
      lexer.at(Token::Kind::number) ? literal_value(lexer.peek().text) : std::nullopt;
  if (!value) lexer.fail_expecting("a number that fits 64 bits");
  lexer.take();
  return *value;
}

/// Higher binds tighter. 0 for a token that is no binary operator.
int precedence(const Token& token) {
  const std::string_view op = token.text;
  if (token.kind != Token::Kind::symbol || op == "," || op == ";") return 0;
  if (op == "*" || op == "/" || op == "%") return 10;
  if (op == "+" || op == "-") return 9;
  if (op == "<<" || op == ">>") return 8;
  if (op == "<" || op == ">" || op == "<=" || op == ">=") return 7;
  if (op == "==" || op == "!=") return 6;
  if (op == "&") return 5;
  if (op == "^") return 4;
  if (op == "|") return 3;
  if (op == "&&") return 2;
  return op == "||" ? 1 : 0;
}

bool less(Value a, Value b) {
  if (a.is_unsigned || b.is_unsigned) return a.bits < b.bits;
  return static_cast<std::int64_t>(a.bits) < static_cast<std::int64_t>(b.bits);
}

Value shift(std::string_view op, Value a, std::uint64_t count) {
  const bool negative = !a.is_unsigned && a.bits > INT64_MAX;
  if (op == "<<") {
    a.bits = count < 64 ? a.bits << count : 0;
  } else {
    const std::uint64_t magnitude = negative ? ~a.bits : a.bits;
    const std::uint64_t shifted = count < 64 ? magnitude >> count : 0;
    a.bits = negative ? ~shifted : shifted;
  }
  return a;
}

std::uint64_t quotient(Value a, Value b) {
  if (a.is_unsigned || b.is_unsigned) return a.bits / b.bits;
  if (b.bits == UINT64_MAX) return -a.bits;
  return static_cast<std::int64_t>(a.bits) / static_cast<std::int64_t>(b.bits);
}

/// Evaluates by the manual's "Integer Constant Expression Evaluation".
class Evaluator {
 public:
  explicit Evaluator(Lexer& lexer) : lexer_(lexer) {}

  Value conditional(std::size_t depth) {
    const Value condition = binary(1, depth);
    if (!lexer_.accept("?")) return condition;
    const Value chosen = conditional(depth + 1);
    lexer_.expect(":");
    const Value other = conditional(depth + 1);
    return integer(condition).bits != 0 ? chosen : other;
  }

 private:
  Value binary(int weakest, std::size_t depth) {
    Value left = unary(depth);
    for (int level = 0; (level = precedence(lexer_.peek())) >= weakest;) {
      const std::string_view op = lexer_.take().text;
      left = apply(op, integer(left), integer(binary(level + 1, depth + 1)));
    }
    return left;
  }

  Value unary(std::size_t depth) {
    if (depth > max_nesting) {
      lexer_.fail(fmt::format("a constant is nested more than {} deep", max_nesting));
    }
    if (!lexer_.at(Token::Kind::symbol)) return parse_literal(lexer_);
    if (lexer_.accept("+")) return unary(depth + 1);
    if (lexer_.accept("-")) return negated(unary(depth + 1));
    if (lexer_.accept("!")) return truth(integer(unary(depth + 1)).bits == 0);
    if (lexer_.accept("~")) return {.bits = ~integer(unary(depth + 1)).bits, .is_unsigned = true};
    if (!lexer_.accept("(")) lexer_.fail_expecting("a number");
    if (lexer_.at(".u64") || lexer_.at(".s64")) {
      const bool is_unsigned = lexer_.take().text == ".u64";
      lexer_.expect(")");
      return {.bits = integer(unary(depth + 1)).bits, .is_unsigned = is_unsigned};
    }
    const Value inner = conditional(depth + 1);
    lexer_.expect(")");
    return inner;
  }

  static Value negated(Value value) {
    if (value.kind == Kind::integer) value.bits = -value.bits;
    if (value.kind == Kind::f32) value.bits ^= std::uint64_t{1} << 31;
    if (value.kind == Kind::f64) value.bits ^= std::uint64_t{1} << 63;
    return value;
  }

  [[nodiscard]] Value integer(Value value) const {
    if (value.kind != Kind::integer) lexer_.fail("arithmetic on float constants is not supported");
    return value;
  }

  [[nodiscard]] Value apply(std::string_view op, Value a, Value b) const {
    const auto converted = [&](std::uint64_t bits) {
      return Value{.bits = bits, .is_unsigned = a.is_unsigned || b.is_unsigned};
    };
    if (op == "+") return converted(a.bits + b.bits);
    if (op == "-") return converted(a.bits - b.bits);
    if (op == "*") return converted(a.bits * b.bits);
    if (op == "&") return converted(a.bits & b.bits);
    if (op == "|") return converted(a.bits | b.bits);
    if (op == "^") return converted(a.bits ^ b.bits);
    if (op == "<<" || op == ">>") return shift(op, a, b.bits);
    if (op == "<") return truth(less(a, b));
    if (op == ">") return truth(less(b, a));
    if (op == "<=") return truth(!less(b, a));
    if (op == ">=") return truth(!less(a, b));
    if (op == "==") return truth(a.bits == b.bits);
    if (op == "!=") return truth(a.bits != b.bits);
    if (op == "&&") return truth(a.bits != 0 && b.bits != 0);
    if (op == "||") return truth(a.bits != 0 || b.bits != 0);
    if (b.bits == 0) lexer_.fail("a constant is divided by zero");
    return op == "/" ? converted(quotient(a, b)) : Value{.bits = a.bits % b.bits};
  }

  Lexer& lexer_;
};

}  // namespace

bool at_constant(const Lexer& lexer) {
  return lexer.at(Token::Kind::number) || lexer.at("-") || lexer.at("+") || lexer.at("~") ||
         lexer.at("(") || lexer.at("WARP_SZ");
}

Operand parse_constant(Lexer& lexer) {
  const Value value = Evaluator(lexer).conditional(0);
  return {.kind = value.kind, .bits = value.bits};
}

std::uint64_t parse_integer(Lexer& lexer) {
  const Value value = Evaluator(lexer).conditional(0);
  if (value.kind != Kind::integer) lexer.fail("expected an integer, found a float");
  return value.bits;
}

std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t limit) {
  if (!lexer.at(Token::Kind::number)) lexer.fail_expecting(what);
  const auto value = literal_value(lexer.peek().text);
  if (!value || value->kind != Kind::integer || value->bits > limit) {
    lexer.fail_expecting(fmt::format("{} of at most {}", what, limit));
  }
  lexer.take();
  return value->bits;
}

std::int64_t parse_offset(Lexer& lexer) {
  return lexer.at("+") || lexer.at("-") ? static_cast<std::int64_t>(parse_integer(lexer)) : 0;
}

}  // namespace wf::sim::ptx
