// PTX's scalar types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wf::sim::ptx {

// clang-format off
enum class Type : std::uint8_t {
  pred,
  b8, b16, b32, b64, b128,
  u8, u16, u32, u64,
  s8, s16, s32, s64,
  f16, bf16, f32, f64,
  f16x2, bf16x2, u16x2, s16x2, tf32,
  e4m3x2, e5m2x2, e2m1x2, e2m3x2, e3m2x2, ue8m0x2,
};
// clang-format on

enum class Space : std::uint8_t { generic, global, constant, shared, local, param };

/// The type that a modifier such as "f32" names.
std::optional<Type> type_named(std::string_view name);
std::string_view name_of(Type type);
/// Bytes in memory. A predicate counts as 1.
unsigned size_of(Type type);

constexpr bool is_bits(Type type) { return type >= Type::b8 && type <= Type::b128; }
constexpr bool is_unsigned(Type type) { return type >= Type::u8 && type <= Type::u64; }
constexpr bool is_signed(Type type) { return type >= Type::s8 && type <= Type::s64; }
constexpr bool is_integer(Type type) { return is_unsigned(type) || is_signed(type); }

}  // namespace wf::sim::ptx
