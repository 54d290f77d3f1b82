// Declarations of variables and parameters, with their initializers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "simulator/ptx/lexer.hpp"
#include "simulator/ptx/module.hpp"

namespace wf::sim::ptx {

/// The space that a directive such as ".shared" declares.
std::optional<Space> space_declared_by(std::string_view directive);

/// What stands between a declaration's space and its first name.
struct Attributes {
  Type type = Type::b8;
  std::uint32_t vector = 1;
  std::uint32_t alignment = 0;  ///< 0 where none is written.
  bool is_managed = false;
};

Attributes parse_attributes(Lexer& lexer);

/// Parses `name[2][3] = {...}`. Names in the initializer are looked up in `module`.
Variable parse_declarator(Lexer& lexer, Space space, const Attributes& attributes,
                          const Module& module);

}  // namespace wf::sim::ptx
