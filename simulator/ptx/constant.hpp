// Literals and constant expressions.
#pragma once

#include <cstdint>
#include <string_view>

#include "simulator/ptx/lexer.hpp"
#include "simulator/ptx/module.hpp"

namespace wf::sim::ptx {

/// Whether the next token can start a constant. A `!` can too, but also negates a predicate.
bool at_constant(const Lexer& lexer);

/// An `integer`, `f32` or `f64` operand. Integers take C's operators, and floats only a sign.
Operand parse_constant(Lexer& lexer);

/// An integer constant, in two's complement.
std::uint64_t parse_integer(Lexer& lexer);

/// One integer literal, with no operator, of at most `limit`. `what` names it for the error.
std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t limit = UINT32_MAX);

/// The `+ 4`, `+-4` or `- 4` that may follow a name, or 0.
std::int64_t parse_offset(Lexer& lexer);

}  // namespace wf::sim::ptx
