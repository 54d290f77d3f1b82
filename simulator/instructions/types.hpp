// From a PTX type to the C++ type that a lane's function takes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "simulator/instructions/decode/decoder.hpp"

namespace wf::sim {

using ptx::Type;

// PTX's own names, so that a lane's function reads like the manual.
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

template <typename T>
inline constexpr unsigned width = 8 * sizeof(T);

inline unsigned width_of(Type type) { return 8 * ptx::size_of(type); }

inline bool is_one_of(Type type, std::initializer_list<Type> types) {
  return std::ranges::find(types, type) != types.end();
}

inline bool is_half(Type type) {
  return is_one_of(type, {Type::f16, Type::f16x2, Type::bf16, Type::bf16x2});
}
inline bool is_bfloat(Type type) { return type == Type::bf16 || type == Type::bf16x2; }
inline bool is_packed_half(Type type) { return type == Type::f16x2 || type == Type::bf16x2; }

/// Takes the next type, and rejects the instruction unless it is one of `allowed`.
inline Type take_type(Decoder& d, std::initializer_list<Type> allowed) {
  const Type type = d.take_type();
  if (!is_one_of(type, allowed)) d.reject();
  return type;
}

inline void require_operands(const Decoder& d, std::size_t count) {
  if (d.operand_count() != count) d.reject("wrong number of operands");
}

struct Operands {
  Slot dest;
  std::vector<Slot> sources;
};

/// The operands of `op d, a, b, ...`, which must be just these.
inline Operands operands(Decoder& d, Type dest, std::initializer_list<Type> sources) {
  require_operands(d, 1 + sources.size());
  Operands result;
  for (const Type type : sources)
    result.sources.push_back(d.source(1 + result.sources.size(), type));
  result.dest = d.dest(0, dest);
  return result;
}

/// Calls `use` with a u64 for a 64-bit type, and else a u32. It suits an operation whose low bits
/// do not depend on the high ones, as the bits above a narrow value are unspecified.
template <typename Use>
void with_word(Type type, Use use) {
  if (ptx::size_of(type) == 8) return use(u64{});
  use(u32{});
}

/// Calls `use` with a value of a 32- or 64-bit integer type. Bit types count as unsigned.
template <typename Use>
void with_long_integer(const Decoder& d, Type type, Use use) {
  if (type == Type::u32 || type == Type::b32) return use(u32{});
  if (type == Type::u64 || type == Type::b64) return use(u64{});
  if (type == Type::s32) return use(s32{});
  if (type == Type::s64) return use(s64{});
  d.reject();
}

/// `kind` with the sign of `T`, or none for a 16-bit one.
template <typename T>
constexpr Primitive of_integers(Primitive::Kind kind) {
  return {sizeof(T) >= 4 ? kind : Primitive::none, std::is_signed_v<T>};
}

/// Like `with_long_integer`, with the 16-bit types.
template <typename Use>
void with_integer(const Decoder& d, Type type, Use use) {
  if (type == Type::u16 || type == Type::b16) return use(u16{});
  if (type == Type::s16) return use(s16{});
  with_long_integer(d, type, use);
}

/// `kind` for a float, and none for a double.
template <typename T>
constexpr Primitive of_singles(Primitive::Kind kind) {
  return {std::is_same_v<T, float> ? kind : Primitive::none};
}

template <typename Use>
void with_float(const Decoder& d, Type type, Use use) {
  if (type == Type::f32) return use(float{});
  if (type == Type::f64) return use(double{});
  d.reject();
}

}  // namespace wf::sim
