// Integer arithmetic, with carry chains.
#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>

#include "simulator/instructions/arithmetic.hpp"

namespace wf::sim {
namespace {

constexpr Traits upward{.spread = Spread::upward};
constexpr Traits low_product{.spread = Spread::product};

/// A type that holds the product of two `T`.
template <typename T>
using Product = std::conditional_t<
    sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>,
    std::conditional_t<sizeof(T) == 4, std::conditional_t<std::is_signed_v<T>, s64, u64>,
                       std::conditional_t<std::is_signed_v<T>, s32, u32>>>;

s32 saturated(s64 value) { return static_cast<s32>(std::clamp<s64>(value, INT32_MIN, INT32_MAX)); }

/// Emits `dest = a + b` or `a - b`, with the carry in of addc, subc and madc, and that out of
/// `.cc`. A GPU subtracts by adding `~b + 1`, so there the flag means "no borrow". The manual says
/// the opposite, which shows only where additions and subtractions share a chain.
void emit_carrying(Decoder& d, Type type, Slot dest, Slot a, Slot b) {
  if (width_of(type) < 32) d.reject();
  const bool subtracts = d.opcode().starts_with("sub");
  const Slot carry_in =
      d.opcode().ends_with('c') ? d.carry() : d.constant(to_word(subtracts), Type::pred);
  const Slot carry_out = d.take("cc") ? d.carry() : d.temporary(Type::pred);
  with_word(type, [&]<typename T>(T) {
    d.map_scalar(
        [flip = subtracts ? ~T{0} : T{0}](T a, T b, bool carry) {
          const T result = a + (b ^ flip) + T{carry};
          return std::pair{result, carry ? result <= a : result < a};
        },
        {dest, carry_out}, {a, b, carry_in});
  });
}

bool uses_carry(const Decoder& d) {
  const auto& modifiers = d.instruction().modifiers;
  return d.opcode().ends_with('c') || std::ranges::find(modifiers, "cc") != modifiers.end();
}

/// Emits `dest = a + b`, or `a - b` for sub and subc, with `.sat` or a carry.
void emit_sum(Decoder& d, Type type, Slot dest, Slot a, Slot b) {
  if (uses_carry(d)) return emit_carrying(d, type, dest, a, b);
  const bool subtracts = d.opcode() == "sub";
  if (type == Type::s32 && d.take("sat")) {
    const s64 sign = subtracts ? -1 : 1;
    return d.map_scalar([sign](s32 a, s32 b) { return saturated(a + sign * b); }, {dest}, {a, b});
  }
  with_word(type, [&]<typename T>(T) {
    if (subtracts) {
      d.map([](T a, T b) { return a - b; }, {dest}, {a, b}, upward.as({Primitive::subtract}));
    } else {
      d.map([](T a, T b) { return a + b; }, {dest}, {a, b}, upward.as({Primitive::add}));
    }
  });
}

void decode_add(Decoder& d, Type type) {
  const auto [dest, in] = operands(d, type, {type, type});
  emit_sum(d, type, dest, in[0], in[1]);
}

enum class Part : std::uint8_t { lo, hi, wide };

Part take_part(Decoder& d) {
  const auto part = d.take_one_of({"lo", "hi", "wide"});
  if (!part) d.reject("it needs .lo, .hi or .wide");
  return static_cast<Part>(*part);
}

Type product_type(const Decoder& d, Type type, Part part) {
  if (part != Part::wide) return type;
  if (width_of(type) == 64) d.reject();
  if (ptx::is_signed(type)) return type == Type::s16 ? Type::s32 : Type::s64;
  return type == Type::u16 ? Type::u32 : Type::u64;
}

void emit_product(Decoder& d, Type type, Part part, Slot dest, Slot a, Slot b) {
  if (part == Part::lo) {
    return with_word(type, [&]<typename T>(T) {
      d.map([](T a, T b) { return a * b; }, {dest}, {a, b}, low_product.as({Primitive::multiply}));
    });
  }
  with_integer(d, type, [&]<typename T>(T) {
    const auto high = [](T a, T b) { return static_cast<T>(Product<T>{a} * b >> width<T>); };
    if constexpr (sizeof(T) == 8) {
      d.map_scalar(high, {dest}, {a, b});
    } else if (part == Part::hi) {
      d.map(high, {dest}, {a, b}, {.primitive = of_integers<T>(Primitive::multiply_high)});
    } else {
      d.map([](T a, T b) { return Product<T>{a} * b; }, {dest}, {a, b},
            {.primitive = of_integers<T>(Primitive::multiply_wide)});
    }
  });
}

void decode_mul(Decoder& d, Type type) {
  const Part part = take_part(d);
  const auto [dest, in] = operands(d, product_type(d, type, part), {type, type});
  emit_product(d, type, part, dest, in[0], in[1]);
}

void decode_mad(Decoder& d, Type type) {
  const Part part = take_part(d);
  const Type result = product_type(d, type, part);
  const auto [dest, in] = operands(d, result, {type, type, result});
  if (part == Part::lo && !uses_carry(d)) {
    return with_word(type, [&]<typename T>(T) {
      d.map([](T a, T b, T c) { return a * b + c; }, {dest}, in,
            low_product.as({Primitive::multiply_add}));
    });
  }
  const Slot product = d.temporary(result);
  emit_product(d, type, part, product, in[0], in[1]);
  emit_sum(d, result, dest, product, in[2]);
}

void decode_mul24(Decoder& d) {
  const Type type = take_type(d, {Type::u32, Type::s32});
  const Part part = take_part(d);
  if (part == Part::wide) d.reject();
  const bool adds = d.opcode() == "mad24";
  const auto [dest, in] =
      adds ? operands(d, type, {type, type, type}) : operands(d, type, {type, type});
  const Slot product = adds ? d.temporary(type) : dest;
  d.map_scalar(
      [is_signed = type == Type::s32, shift = part == Part::hi ? 16 : 0](u32 a, u32 b) {
        const auto low24 = [&](u32 x) -> s64 {
          return is_signed ? static_cast<s32>(x << 8) >> 8 : static_cast<s32>(x & 0xFFFFFF);
        };
        return static_cast<u32>(low24(a) * low24(b) >> shift);
      },
      {product}, {in[0], in[1]});
  if (adds) emit_sum(d, type, dest, product, in[2]);
}

/// `a / b`, for a `b` that is neither 0 nor a signed -1.
template <typename T>
T plain_quotient(T a, T b) {
  // A double's quotient of 32-bit integers truncates to the right one, and it vectorizes.
  if constexpr (sizeof(T) == 4) return static_cast<T>(static_cast<double>(a) / b);
  return static_cast<T>(a / b);
}

/// Dividing by zero does not trap. Its result is unspecified, and here it is all ones.
template <typename T>
T divide(T a, T b, bool remainder) {
  using Bits = LaneWord<T>;
  const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
  const auto magnitude = static_cast<Bits>(plain_quotient(a, b == 0 || negates ? T{1} : b));
  const Bits quotient = negates ? -magnitude : magnitude;
  const Bits result = remainder ? static_cast<Bits>(a) - quotient * static_cast<Bits>(b) : quotient;
  return static_cast<T>(b == 0 ? ~Bits{0} : result);
}

void decode_div(Decoder& d, Type type) {
  const auto [dest, in] = operands(d, type, {type, type});
  const bool remainder = d.opcode() == "rem";
  with_integer(d, type, [&]<typename T>(T) {
    const auto lane = [remainder](T a, T b) { return divide(a, b, remainder); };
    if constexpr (sizeof(T) == 4) {
      d.map(lane, {dest}, in,
            {.primitive = of_integers<T>(remainder ? Primitive::remainder : Primitive::quotient)});
    } else {
      d.map_scalar(lane, {dest}, in);
    }
  });
}

void decode_sign(Decoder& d, Type type) {
  if (!ptx::is_signed(type)) d.reject();
  const auto [dest, in] = operands(d, type, {type});
  with_word(type, [&]<typename T>(T) {
    if (d.opcode() == "neg")
      return d.map([](T a) { return -a; }, {dest}, in, upward.as({Primitive::negate}));
    const T sign = T{1} << (width_of(type) - 1);
    d.map([sign](T a) { return (a & sign) != 0 ? -a : a; }, {dest}, in);
  });
}

void decode_min_max(Decoder& d, Type type) {
  const auto [dest, in] = operands(d, type, {type, type});
  with_integer(d, type, [&]<typename T>(T) {
    if (d.opcode() == "min") {
      d.map([](T a, T b) { return a < b ? a : b; }, {dest}, in,
            {.primitive = of_integers<T>(Primitive::minimum)});
    } else {
      d.map([](T a, T b) { return a > b ? a : b; }, {dest}, in,
            {.primitive = of_integers<T>(Primitive::maximum)});
    }
  });
  if (type == Type::s32 && d.take("relu")) {
    d.map_scalar([](s32 a) { return std::max(a, 0); }, {dest}, {dest});
  }
}

void decode_sad(Decoder& d, Type type) {
  const auto [dest, in] = operands(d, type, {type, type, type});
  with_integer(d, type, [&]<typename T>(T) {
    using Bits = LaneWord<T>;
    d.map_scalar(
        [](T a, T b, Bits c) {
          return c + (static_cast<Bits>(std::max(a, b)) - static_cast<Bits>(std::min(a, b)));
        },
        {dest}, in);
  });
}

/// add, min and max on two 16-bit halves.
void decode_packed(Decoder& d, Type type) {
  const bool adds = d.opcode() == "add";
  const bool is_min = d.opcode() == "min";
  if (!adds && !is_min && d.opcode() != "max") d.reject();
  const bool is_signed = type == Type::s16x2;
  const bool relu = is_signed && !adds && d.take("relu");
  const auto [dest, in] = operands(d, type, {type, type});
  d.map_scalar(
      [=](u32 a, u32 b) {
        const auto half = [&](unsigned shift) -> u32 {
          const s32 x = is_signed ? static_cast<s16>(a >> shift) : static_cast<u16>(a >> shift);
          const s32 y = is_signed ? static_cast<s16>(b >> shift) : static_cast<u16>(b >> shift);
          const s32 result = adds ? x + y : is_min ? std::min(x, y) : std::max(x, y);
          return static_cast<u16>(relu ? std::max(result, 0) : result);
        };
        return half(0) | half(16) << 16;
      },
      {dest}, in);
}

/// Element `index` of the `bits`-wide ones in `word`.
s32 element(u32 word, unsigned index, unsigned bits, bool is_signed) {
  const u32 top = word << (32 - bits * (index + 1));
  return is_signed ? static_cast<s32>(top) >> (32 - bits) : static_cast<s32>(top >> (32 - bits));
}

void decode_dot_product(Decoder& d) {
  const bool a_signed = take_type(d, {Type::u32, Type::s32}) == Type::s32;
  const bool b_signed = take_type(d, {Type::u32, Type::s32}) == Type::s32;
  const auto [dest, in] = operands(d, Type::b32, {Type::b32, Type::b32, Type::b32});
  if (d.opcode() == "dp4a") {
    return d.map(
        [=](u32 a, u32 b, u32 c) {
          for (unsigned i = 0; i < 4; ++i) {
            c += element(a, i, 8, a_signed) * element(b, i, 8, b_signed);
          }
          return c;
        },
        {dest}, in);
  }
  const Part part = take_part(d);
  if (part == Part::wide) d.reject();
  d.map_scalar(
      [=, first = part == Part::hi ? 2U : 0U](u32 a, u32 b, u32 c) {
        for (unsigned i = 0; i < 2; ++i) {
          c += element(a, i, 16, a_signed) * element(b, first + i, 8, b_signed);
        }
        return c;
      },
      {dest}, in);
}

const Family mul24{{"mul24", "mad24"}, decode_mul24};
const Family dot_product{{"dp4a", "dp2a"}, decode_dot_product};

}  // namespace

void decode_integer_arithmetic(Decoder& d, Type type) {
  if (type == Type::u16x2 || type == Type::s16x2) return decode_packed(d, type);
  if (!ptx::is_integer(type) || width_of(type) < 16) d.reject();
  const std::string_view opcode = d.opcode();
  if (opcode.starts_with("add") || opcode.starts_with("sub")) return decode_add(d, type);
  if (opcode == "mul") return decode_mul(d, type);
  if (opcode == "mad" || opcode == "madc") return decode_mad(d, type);
  if (opcode == "div" || opcode == "rem") return decode_div(d, type);
  if (opcode == "abs" || opcode == "neg") return decode_sign(d, type);
  if (opcode == "min" || opcode == "max") return decode_min_max(d, type);
  if (opcode == "sad") return decode_sad(d, type);
  d.reject();
}

}  // namespace wf::sim
