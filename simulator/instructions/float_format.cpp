#include "simulator/instructions/float_format.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace wf::sim {
namespace {

using Top = FloatFormat::Top;

std::uint64_t sign_bit(FloatFormat format) { return std::uint64_t{1} << (format.bits() - 1); }

/// Of the smallest normal value.
int min_exponent(FloatFormat format) { return 2 - (1 << (format.exponent_bits - 1)); }

std::uint64_t largest_finite(FloatFormat format) {
  const std::uint64_t ones = sign_bit(format) - 1;
  if (format.top == Top::inf_and_nan) return ones - (std::uint64_t{1} << format.fraction_bits);
  return format.top == Top::one_nan ? ones - 1 : ones;
}

bool toward_zero(Rounding rounding, bool negative) {
  return rounding == Rounding::zero || rounding == (negative ? Rounding::up : Rounding::down);
}

std::uint64_t overflowed(FloatFormat format, bool stay_finite) {
  return largest_finite(format) + (stay_finite || format.top != Top::inf_and_nan ? 0 : 1);
}

/// `significand / 2^dropped` as an integer. The significand is not 0.
std::uint64_t rounded_quotient(std::uint64_t significand, int dropped, Rounding rounding,
                               bool negative) {
  if (dropped <= 0) return significand << -dropped;
  constexpr std::uint64_t half = std::uint64_t{1} << 63;
  const std::uint64_t kept = dropped < 64 ? significand >> dropped : 0;
  const std::uint64_t rest = dropped <= 64 ? significand << (64 - dropped) : 1;
  bool increment = rest != 0 && !toward_zero(rounding, negative);
  if (rounding == Rounding::nearest) increment = rest > half || (rest == half && kept % 2 == 1);
  if (rounding == Rounding::nearest_away) increment = rest >= half;
  return kept + (increment ? 1 : 0);
}

/// Encodes `significand * 2^exponent`.
std::uint64_t encode_finite(FloatFormat format, bool negative, std::uint64_t significand,
                            int exponent, Rounding rounding, bool saturate) {
  const std::uint64_t sign = negative ? sign_bit(format) : 0;
  if (significand == 0) return sign;
  const int leading = exponent + static_cast<int>(std::bit_width(significand)) - 1;
  const int binade = std::max(leading, min_exponent(format));
  // The leading 1 of a normal value, and a carry out of rounding, each add to the exponent field.
  const std::uint64_t magnitude =
      (static_cast<std::uint64_t>(binade - min_exponent(format)) << format.fraction_bits) +
      rounded_quotient(significand, binade - format.fraction_bits - exponent, rounding, negative);
  if (magnitude <= largest_finite(format)) return sign | magnitude;
  return sign | overflowed(format, saturate || toward_zero(rounding, negative));
}

}  // namespace

double value_of(FloatFormat format, std::uint64_t bits) {
  if (format == formats::f64) return std::bit_cast<double>(bits);
  if (format == formats::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const std::uint64_t magnitude = bits & (sign_bit(format) - 1);
  const double sign = (bits & sign_bit(format)) != 0 ? -1 : 1;
  if (magnitude > largest_finite(format)) {
    return magnitude == overflowed(format, false) ? sign * std::numeric_limits<double>::infinity()
                                                  : std::numeric_limits<double>::quiet_NaN();
  }
  const std::uint64_t binade = std::max<std::uint64_t>(magnitude >> format.fraction_bits, 1) - 1;
  const std::uint64_t significand = magnitude - (binade << format.fraction_bits);
  const auto scale =
      std::bit_cast<double>((binade + 1023 + min_exponent(format) - format.fraction_bits) << 52);
  return sign * static_cast<double>(significand) * scale;
}

const std::array<float, 256>& byte_values(FloatFormat format) {
  using namespace formats;
  static constexpr std::array small{e5m2, e4m3, e3m2, e2m3, e2m1};
  static const auto tables = [] {
    std::array<std::array<float, 256>, small.size()> values{};
    for (std::size_t i = 0; i < small.size(); ++i) {
      for (unsigned byte = 0; byte < values[i].size(); ++byte)
        values[i][byte] = static_cast<float>(value_of(small[i], byte));
    }
    return values;
  }();
  return tables.at(std::ranges::find(small, format) - small.begin());
}

std::uint64_t encode(FloatFormat format, double value, Rounding rounding, bool saturate) {
  if (std::isnan(value)) return sign_bit(format) - 1;
  const bool negative = std::signbit(value);
  if (std::isinf(value)) return (negative ? sign_bit(format) : 0) | overflowed(format, saturate);
  const auto magnitude = std::bit_cast<std::uint64_t>(std::abs(value));
  const std::uint64_t binade = std::max<std::uint64_t>(magnitude >> 52, 1) - 1;
  return encode_finite(format, negative, magnitude - (binade << 52),
                       static_cast<int>(binade) - 1074, rounding, saturate);
}

std::uint64_t encode_integer(FloatFormat format, bool negative, std::uint64_t magnitude,
                             Rounding rounding) {
  return encode_finite(format, negative, magnitude, 0, rounding, false);
}

}  // namespace wf::sim
