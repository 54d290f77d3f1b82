// Binary floating-point formats of any width, converted exactly and one value at a time.
#pragma once

#include <array>
#include <cstdint>

namespace wf::sim {

enum class Rounding : std::uint8_t { nearest, zero, down, up, nearest_away };

struct FloatFormat {
  /// What the highest exponent encodes.
  enum class Top : std::uint8_t { inf_and_nan, one_nan, numbers };

  std::uint8_t exponent_bits = 0;
  std::uint8_t fraction_bits = 0;
  Top top = Top::inf_and_nan;

  [[nodiscard]] constexpr unsigned bits() const { return 1U + exponent_bits + fraction_bits; }
  friend constexpr bool operator==(FloatFormat, FloatFormat) = default;
};

namespace formats {
inline constexpr FloatFormat f64{11, 52};
inline constexpr FloatFormat f32{8, 23};
inline constexpr FloatFormat tf32{8, 10};
inline constexpr FloatFormat bf16{8, 7};
inline constexpr FloatFormat f16{5, 10};
inline constexpr FloatFormat e5m2{5, 2};
inline constexpr FloatFormat e4m3{4, 3, FloatFormat::Top::one_nan};
inline constexpr FloatFormat e3m2{3, 2, FloatFormat::Top::numbers};
inline constexpr FloatFormat e2m3{2, 3, FloatFormat::Top::numbers};
inline constexpr FloatFormat e2m1{2, 1, FloatFormat::Top::numbers};
}  // namespace formats

/// The value of the low `format.bits()` of `bits`.
double value_of(FloatFormat format, std::uint64_t bits);
/// The same for every byte, in a format of at most 8 bits.
const std::array<float, 256>& byte_values(FloatFormat format);

/// `value` rounded once. A NaN becomes PTX's canonical one: every bit but the sign. Under
/// `saturate`, and in a format with no inf, what is too large becomes the largest finite value.
std::uint64_t encode(FloatFormat format, double value, Rounding rounding, bool saturate = false);

/// The same for an integer, which a double may not hold exactly.
std::uint64_t encode_integer(FloatFormat format, bool negative, std::uint64_t magnitude,
                             Rounding rounding);

}  // namespace wf::sim
