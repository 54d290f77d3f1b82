// The most that the parser accepts. Each is far beyond what nvcc emits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wf::sim::ptx {

/// Of scopes, of parentheses and operators in a constant, and of an array's dimensions.
inline constexpr std::size_t max_nesting = 64;
inline constexpr std::size_t max_registers = std::size_t{1} << 20;
inline constexpr std::uint64_t max_variable_bytes = std::uint64_t{1} << 40;
inline constexpr std::uint64_t max_alignment = std::uint64_t{1} << 20;
/// Zeros between the values of one initializer, left by a short row of a nested list.
inline constexpr std::uint64_t max_initializer_gap = std::uint64_t{1} << 16;

}  // namespace wf::sim::ptx
