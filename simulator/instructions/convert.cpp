// cvt. The common conversions are vector code, and the rest go through float_format.hpp.
#include "simulator/instructions/convert.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "simulator/instructions/float_modifiers.hpp"
#include "simulator/instructions/half_float.hpp"
#include "simulator/instructions/move.hpp"

namespace wf::sim {
namespace {

using s128 = __int128;

constexpr Traits moves{.spread = Spread::moves};

/// The format of each value in a float type.
FloatFormat format_of(const Decoder& d, Type type) {
  switch (type) {
    case Type::f64: return formats::f64;
    case Type::f32: return formats::f32;
    case Type::tf32: return formats::tf32;
    case Type::f16:
    case Type::f16x2: return formats::f16;
    case Type::bf16:
    case Type::bf16x2: return formats::bf16;
    case Type::e4m3x2: return formats::e4m3;
    case Type::e5m2x2: return formats::e5m2;
    case Type::e3m2x2: return formats::e3m2;
    case Type::e2m3x2: return formats::e2m3;
    case Type::e2m1x2: return formats::e2m1;
    default: d.reject();
  }
}

bool is_pair(Type type) { return is_packed_half(type) || type >= Type::e4m3x2; }

/// Emits a function from bits to bits, for slots of any width.
template <typename Function>
void map_bits(Decoder& d, Function function, Slot dest, Slot source) {
  const Handler handler = [](Registers& registers, const Op& op, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      registers.set_bits(op.dest(), lane, op.state<Function>()(registers.bits(op.source(0), lane)));
    }
  };
  d.emit(handler, {dest}, {source}, {}, function);
}

struct IntegerFormat {
  std::uint8_t bits = 0;
  bool is_signed = false;

  static IntegerFormat of(Type type) {
    return {static_cast<std::uint8_t>(width_of(type)), ptx::is_signed(type)};
  }
  [[nodiscard]] s128 min() const { return is_signed ? -(s128{1} << (bits - 1)) : 0; }
  [[nodiscard]] s128 max() const { return min() + (s128{1} << bits) - 1; }
  [[nodiscard]] u64 clamp(s128 value) const { return std::clamp(value, min(), max()); }
  [[nodiscard]] s128 value(u64 word) const {
    const u64 top = word << (64 - bits);
    return is_signed ? s128{static_cast<s64>(top) >> (64 - bits)} : s128{top >> (64 - bits)};
  }
};

/// Between types of at most 32 bits. The result fills its lane, as a wider register requires.
void emit_narrow_integers(Decoder& d, IntegerFormat to, IntegerFormat from, Slot dest,
                          Slot source) {
  const IntegerFormat kept = to.bits <= from.bits ? to : from;
  if (kept.bits == 32) return d.copy(dest, source);
  const unsigned shift = kept.is_signed ? 32 - kept.bits : 0;
  const u32 mask = ~0U >> (32 - (!kept.is_signed ? kept.bits : to.is_signed ? 32 : to.bits));
  const Primitive extends{
      .kind = Primitive::extend, .is_signed = kept.is_signed, .bits = kept.bits};
  d.map([=](u32 a) { return (static_cast<s32>(a << shift) >> shift) & mask; }, {dest}, {source},
        kept.is_signed && mask != ~0U ? moves : moves.as(extends));
}

void emit_integer_to_integer(Decoder& d, IntegerFormat to, IntegerFormat from, Slot dest,
                             Slot source) {
  const bool can_overflow = from.min() < to.min() || from.max() > to.max();
  if (can_overflow && d.take("sat")) {
    return map_bits(d, [=](u64 a) { return to.clamp(from.value(a)); }, dest, source);
  }
  if (to.bits == 64 && from.bits == 64) return d.copy(dest, source);
  if (from.bits == 64) {
    const Slot low = to.bits == 32 ? dest : d.temporary(Type::b32);
    d.map([](u64 a) { return static_cast<u32>(a); }, {low}, {source},
          moves.as({Primitive::truncate}));
    if (to.bits < 32) emit_narrow_integers(d, to, {32}, dest, low);
    return;
  }
  if (to.bits < 64) return emit_narrow_integers(d, to, from, dest, source);
  const Slot word = from.bits == 32 ? source : d.temporary(Type::b32);
  if (from.bits < 32) emit_narrow_integers(d, {32, from.is_signed}, from, word, source);
  const Traits extends =
      moves.as({.kind = Primitive::extend, .is_signed = from.is_signed, .bits = 32});
  if (from.is_signed) return d.map([](s32 a) { return s64{a}; }, {dest}, {word}, extends);
  d.map([](u32 a) { return u64{a}; }, {dest}, {word}, extends);
}

void emit_integer_to_float(Decoder& d, Type to, Type from, Slot dest, Slot source) {
  const Rounding rounding = take_required_rounding(d);
  if (rounding == Rounding::nearest && !is_half(to) && width_of(from) >= 32) {
    return with_long_integer(d, from, [&]<typename Integer>(Integer) {
      with_float(d, to, [&]<typename Float>(Float) {
        d.map([](Integer a) { return static_cast<Float>(a); }, {dest}, {source},
              {.primitive = of_singles<Float>(from == Type::s32 ? Primitive::float_from_integer
                                                                : Primitive::none)});
      });
    });
  }
  map_bits(
      d,
      [rounding, format = format_of(d, to), from = IntegerFormat::of(from)](u64 a) {
        const s128 value = from.value(a);
        return encode_integer(format, value < 0, value < 0 ? -value : value, rounding);
      },
      dest, source);
}

std::optional<Rounding> take_integer_rounding(Decoder& d) {
  const auto mode = d.take_one_of({"rni", "rzi", "rmi", "rpi"});
  return mode ? std::optional(static_cast<Rounding>(*mode)) : std::nullopt;
}

void emit_round_to_integral(Decoder& d, Type type, Rounding rounding, Slot dest, Slot source) {
  with_float(d, type, [&]<typename T>(T) {
    switch (rounding) {
      case Rounding::zero:
        return d.map([](T a) { return canonical(std::trunc(a)); }, {dest}, {source});
      case Rounding::down:
        return d.map([](T a) { return canonical(std::floor(a)); }, {dest}, {source});
      case Rounding::up:
        return d.map([](T a) { return canonical(std::ceil(a)); }, {dest}, {source});
      default: return d.map([](T a) { return canonical(std::nearbyint(a)); }, {dest}, {source});
    }
  });
}

/// From an f32 or f64. Every such conversion saturates.
void emit_float_to_integer(Decoder& d, Type to, Type from, Slot dest, Slot source) {
  const std::optional<Rounding> rounding = take_integer_rounding(d);
  if (!rounding) d.reject("it needs an integer rounding mode");
  d.take("sat");
  Slot whole = source;
  if (rounding != Rounding::zero) {
    whole = d.temporary(from);
    emit_round_to_integral(d, from, *rounding, whole, source);
  }
  if (from == Type::f32 && to == Type::s32) {
    return d.map(
        [](float a) {
          const auto inside = static_cast<s32>(std::abs(a) < 0x1p31F ? a : 0.0F);
          return a >= 0x1p31F ? INT32_MAX : a <= -0x1p31F ? INT32_MIN : inside;
        },
        {dest}, {whole});
  }
  const IntegerFormat integer = IntegerFormat::of(to);
  const bool nan_gives_top_bit = from == Type::f64 || integer.bits == 64;
  const u64 of_nan = nan_gives_top_bit ? integer.value(u64{1} << (integer.bits - 1)) : 0;
  map_bits(
      d,
      [integer, of_nan, format = format_of(d, from)](u64 a) {
        const double value = value_of(format, a);
        if (std::isnan(value)) return of_nan;
        return integer.clamp(static_cast<s128>(std::clamp(value, -0x1p64, 0x1p64)));
      },
      dest, whole);
}

/// How a value is put into a narrower float.
struct Narrowing {
  Rounding rounding = Rounding::nearest;
  bool relu = false;
  bool satfinite = false;

  static Narrowing take(Decoder& d, Rounding rounding) {
    return {rounding, d.take("relu"), d.take("satfinite")};
  }
  [[nodiscard]] bool is_plain() const {
    return rounding == Rounding::nearest && !relu && !satfinite;
  }
};

/// Rounds an f32 or f64 to one value of `format`.
void emit_narrowing(Decoder& d, FloatFormat format, Narrowing how, Type from, Slot dest,
                    Slot source) {
  if (from == Type::f64 && format == formats::f32 && !how.relu && !how.satfinite) {
    return map_rounded(d, [](double a) { return static_cast<float>(a); }, how.rounding, dest,
                       {source});
  }
  if (from == Type::f32 && how.is_plain() && format == formats::f16) {
    return d.map([](float a) { return F16::narrow(a); }, {dest}, {source},
                 {.primitive = {Primitive::float_to_f16}});
  }
  if (from == Type::f32 && how.is_plain() && format == formats::bf16) {
    return d.map([](float a) { return Bf16::narrow(a); }, {dest}, {source},
                 {.primitive = {Primitive::float_to_bf16}});
  }
  // A tf32 lies in the high bits of its register, like the f32 of the same value.
  const unsigned shift = format == formats::tf32 ? 13 : 0;
  map_bits(
      d,
      [=, wide = format_of(d, from)](u64 a) {
        const double value = value_of(wide, a);
        return encode(format, how.relu && value <= 0 ? 0 : value, how.rounding, how.satfinite)
               << shift;
      },
      dest, source);
}

/// From an f32 or f64 to a float type of one value. Between halves, the rounding is optional.
void emit_float_to_float(Decoder& d, Type to, Type from, Type original, Slot dest, Slot source) {
  if (to == from) return d.copy(dest, source);
  if (to == Type::f64) return d.map([](float a) { return double{a}; }, {dest}, {source});
  const Rounding rounding = to == Type::tf32 && d.take("rna") ? Rounding::nearest_away
                            : to == original                  ? Rounding::nearest
                            : is_half(original) ? take_rounding(d).value_or(Rounding::nearest)
                                                : take_required_rounding(d);
  emit_narrowing(d, format_of(d, to), Narrowing::take(d, rounding), from, dest, source);
}

/// From an f16, bf16, f32 or f64 to an integer or to a float type of one value.
void emit_from_float(Decoder& d, Type to, Type from, Slot dest, Slot source) {
  const Type original = from;
  if (is_half(from)) {
    // Widening is exact, so a rounding mode, which only bf16 may have, changes nothing.
    if (is_bfloat(from) && (to == Type::f32 || to == Type::f64)) take_rounding(d);
    if (to == Type::f32) return emit_widen(d, from, dest, source);
    const Slot wide = d.temporary(Type::f32);
    emit_widen(d, from, wide, source);
    source = wide;
    from = Type::f32;
  }
  if (ptx::is_integer(to)) return emit_float_to_integer(d, to, from, dest, source);
  if (const auto rounding = to == original ? take_integer_rounding(d) : std::nullopt) {
    if (to == from) return emit_round_to_integral(d, from, *rounding, dest, source);
    emit_round_to_integral(d, from, *rounding, source, source);
  }
  emit_float_to_float(d, to, from, original, dest, source);
}

void decode_scalar(Decoder& d, Type to, Type from) {
  for (const Type type : {to, from}) {
    if (!ptx::is_integer(type)) format_of(d, type);
  }
  if (from == Type::tf32) d.reject();
  const auto [result, in] = operands(d, to, {from});
  const bool saturates = !ptx::is_integer(to) && d.take("sat");
  const Slot dest = saturates ? d.temporary(to) : result;
  const bool ftz = (to == Type::f32 || from == Type::f32) && d.take("ftz");
  // On its way to an f16, a GPU leaves a subnormal as it is, for .rm and .rp to round.
  const Slot source = ftz && from == Type::f32 && to != Type::f16 ? flushed(d, from, in[0]) : in[0];
  if (!ptx::is_integer(from)) {
    emit_from_float(d, to, from, dest, source);
  } else if (ptx::is_integer(to)) {
    emit_integer_to_integer(d, IntegerFormat::of(to), IntegerFormat::of(from), dest, source);
  } else {
    emit_integer_to_float(d, to, from, dest, source);
  }
  if (ftz && to == Type::f32 && from != Type::f32) emit_flush(d, to, dest, dest);
  if (saturates) emit_saturate(d, to, result, dest);
}

/// The power of two, 2^(e - 127), at or next to an f32's magnitude. 255 is its NaN.
u64 to_ue8m0(u64 single, Narrowing how) {
  const u64 magnitude = single & 0x7FFFFFFF;
  if (magnitude > 0x7F800000) return 0xFF;
  const bool rounds_up = how.rounding == Rounding::up && magnitude > 0x400000;
  return std::min<u64>((magnitude + (rounds_up ? 0x7FFFFF : 0)) >> 23, how.satfinite ? 0xFE : 0xFF);
}

/// A temporary that holds `half` 0 or 1 of a pair as an f32.
Slot widened_half(Decoder& d, Type type, Slot pair, unsigned half) {
  const Slot wide = d.temporary(Type::f32);
  if (is_half(type)) {
    emit_widen(d, type, wide, halves(d, type, pair)[half]);
  } else if (type == Type::ue8m0x2) {
    d.map_scalar(
        [half](u32 a) {
          const auto exponent = static_cast<int>(a >> 8 * half & 0xFF);
          return exponent == 0xFF ? NAN : std::ldexp(1.0F, exponent - 127);
        },
        {wide}, {pair});
  } else {
    d.map([values = &byte_values(format_of(d, type)),
           shift = half * width_of(type) / 2](u32 a) { return (*values)[a >> shift & 0xFF]; },
          {wide}, {pair});
  }
  return wide;
}

/// From two f32, the high one first, or from another pair.
void decode_pair(Decoder& d, Type to, Type from) {
  if (!is_pair(from) && from != Type::f32) d.reject();
  const auto [dest, in] = is_pair(from) ? operands(d, to, {from}) : operands(d, to, {from, from});
  const Narrowing how = Narrowing::take(d, take_required_rounding(d));
  const unsigned bits = width_of(to) / 2;
  const Type part_type = !is_half(to) ? Type::b8 : is_bfloat(to) ? Type::bf16 : Type::f16;
  const std::vector parts{d.temporary(part_type), d.temporary(part_type)};
  for (unsigned half = 0; half < 2; ++half) {
    const Slot value = is_pair(from) ? widened_half(d, from, in[0], half) : in[1 - half];
    if (to != Type::ue8m0x2) {
      emit_narrowing(d, format_of(d, to), how, Type::f32, parts[half], value);
    } else if (!how.relu && (how.rounding == Rounding::zero || how.rounding == Rounding::up)) {
      map_bits(d, [how](u64 a) { return to_ue8m0(a, how); }, parts[half], value);
    } else {
      d.reject();
    }
  }
  emit_pack(d, dest, parts, bits);
}

void decode_pack(Decoder& d) {
  const auto part = d.take_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  if (!part || !d.take("sat") || !d.take("s32")) d.reject();
  const IntegerFormat format{static_cast<std::uint8_t>(2 << *part / 2), *part % 2 == 1};
  const bool has_rest = format.bits < 16;
  if (has_rest && !d.take("b32")) d.reject();
  auto [dest, in] = has_rest ? operands(d, Type::u32, {Type::s32, Type::s32, Type::b32})
                             : operands(d, Type::u32, {Type::s32, Type::s32});
  if (!has_rest) in.push_back(d.constant(0, Type::b32));
  d.map_scalar(
      [format](s32 a, s32 b, u32 rest) {
        const auto append = [&](u64 word, s32 value) {
          return word << format.bits | (format.clamp(value) & ((1U << format.bits) - 1));
        };
        return static_cast<u32>(append(append(rest, a), b));
      },
      {dest}, in);
}

void decode_cvt(Decoder& d) {
  if (d.take("pack")) return decode_pack(d);
  const Type to = d.take_type();
  const Type from = d.take_type();
  if (is_pair(to)) return decode_pair(d, to, from);
  if (is_pair(from)) d.reject();
  decode_scalar(d, to, from);
}

const Family cvt{"cvt", decode_cvt};

}  // namespace

void emit_widen(Decoder& d, Type type, Slot dest, Slot source) {
  if (is_bfloat(type))
    return d.map([](u32 a) { return Bf16::widen(a); }, {dest}, {source},
                 {.primitive = {Primitive::float_from_bf16}});
  d.map([](u32 a) { return F16::is_nan(a) ? canonical(NAN) : F16::widen(a); }, {dest}, {source},
        {.primitive = {Primitive::float_from_f16}});
}

std::vector<Slot> halves(Decoder& d, Type type, Slot source) {
  if (!is_packed_half(type)) return {source};
  const Type half = is_bfloat(type) ? Type::bf16 : Type::f16;
  const std::vector parts{d.temporary(half), d.temporary(half)};
  emit_unpack(d, parts, source, 16);
  return parts;
}

}  // namespace wf::sim
