// What the floating-point families share: rounding modes, NaNs, .ftz, .sat and .relu.
#pragma once

#include <bit>
#include <cmath>
#include <optional>
#include <type_traits>

#include "simulator/instructions/float_format.hpp"
#include "simulator/instructions/types.hpp"

namespace wf::sim {

/// Single-precision instructions make one NaN, whatever NaN they were given.
inline float canonical(float value) {
  return std::isnan(value) ? std::bit_cast<float>(0x7FFFFFFFU) : value;
}
/// Double-precision instructions keep payloads.
inline double canonical(double value) { return value; }

/// A subnormal becomes the zero of its sign.
inline float flush(float value) {
  const auto bits = std::bit_cast<u32>(value);
  return std::bit_cast<float>((bits & 0x7F800000) == 0 ? bits & 0x80000000 : bits);
}

/// The lesser or greater value, where -0 < +0 and a NaN loses to a number.
template <bool is_max, typename Float>
Float extremum(Float a, Float b) {
  using Bits = LaneWord<Float>;
  const Bits a_bits = std::bit_cast<Bits>(a);
  const Bits b_bits = std::bit_cast<Bits>(b);
  const auto of_equals = std::bit_cast<Float>(is_max ? a_bits & b_bits : a_bits | b_bits);
  const bool a_wins = (is_max ? a > b : a < b) || std::isnan(b);
  return a == b ? of_equals : a_wins ? a : b;
}

/// min or max with the rarer modifiers.
struct Extremum {
  bool is_max = false;
  bool propagates_nan = false;
  bool of_magnitudes = false;
  bool xors_signs = false;

  /// Takes `.NaN`, `.abs` and `.xorsign`.
  static Extremum take(Decoder& d);
  [[nodiscard]] bool is_plain() const { return !propagates_nan && !of_magnitudes; }
  float operator()(float a, float b) const;
};

/// The bits of 1.0 in a float type: in both halves for a 16-bit one.
u64 one_of(Type type);

/// Takes `.rn`, `.rz`, `.rm` or `.rp`.
std::optional<Rounding> take_rounding(Decoder& d);
/// Rejects the instruction if it has none.
Rounding take_required_rounding(Decoder& d);

/// Makes the host's arithmetic round in one direction, for as long as it lives.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding);
  ~HostRounding();
  HostRounding(const HostRounding&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;
};

/// Emits `nearest`, a handler with no state, to run under `rounding`.
void emit_directed(Decoder& d, Handler nearest, Rounding rounding, Slot dest, Slots sources);

/// `Decoder::map` for a function of IEEE operations that captures nothing. `nearest` is what it
/// computes when it rounds to nearest.
template <typename Function>
void map_rounded(Decoder& d, Function function, Rounding rounding, Slot dest, Slots sources,
                 Primitive nearest = {}) {
  static_assert(std::is_empty_v<Function>);
  if (rounding == Rounding::nearest)
    return d.map(function, {dest}, sources, {.primitive = nearest});
  using Made = Lanewise<Function>;
  emit_directed(d, d.uses_vector_code() ? vector_handler<Made::vector> : Made::portable, rounding,
                dest, sources);
}

// These take f32 and the 16-bit types, packed or not.

/// Emits `dest = flush(source)`.
void emit_flush(Decoder& d, Type type, Slot dest, Slot source);
/// A temporary that holds `flush(source)`.
Slot flushed(Decoder& d, Type type, Slot source);
/// Clamps `value` to [+0, 1], where a NaN becomes +0. It takes f64 too.
void emit_saturate(Decoder& d, Type type, Slot dest, Slot source);

}  // namespace wf::sim
