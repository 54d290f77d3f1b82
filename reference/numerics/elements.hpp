// Inline conversion of elements, for loops that run once per element of a case.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "warpfuzz/dtype.hpp"

namespace wf::elements {

constexpr std::size_t width(DType dtype) {
  switch (dtype) {
    case float64:
    case int64:
    case uint64: return 8;
    case float32:
    case int32:
    case uint32: return 4;
    case float16:
    case bfloat16:
    case int16:
    case uint16: return 2;
    default: return 1;
  }
}

template <class Word>
Word load_word(const std::byte* array, std::int64_t index) {
  Word word;
  std::memcpy(&word, array + index * sizeof(Word), sizeof(Word));
  return word;
}

template <class Word>
void store_word(std::byte* array, std::int64_t index, std::uint64_t bits) {
  const auto word = static_cast<Word>(bits);
  std::memcpy(array + index * sizeof(Word), &word, sizeof(Word));
}

inline std::uint64_t load_bits(DType dtype, const std::byte* array, std::int64_t index) {
  switch (width(dtype)) {
    case 8: return load_word<std::uint64_t>(array, index);
    case 4: return load_word<std::uint32_t>(array, index);
    case 2: return load_word<std::uint16_t>(array, index);
    default: return load_word<std::uint8_t>(array, index);
  }
}

inline void store_bits(DType dtype, std::byte* array, std::int64_t index, std::uint64_t bits) {
  switch (width(dtype)) {
    case 8: return store_word<std::uint64_t>(array, index, bits);
    case 4: return store_word<std::uint32_t>(array, index, bits);
    case 2: return store_word<std::uint16_t>(array, index, bits);
    default: return store_word<std::uint8_t>(array, index, bits);
  }
}

/// Without F16C, which the build does not assume, _Float16 costs a library call an element.
inline double decode_half(std::uint64_t bits) {
  const std::uint64_t sign = (bits & 0x8000) << 48;
  const std::uint64_t magnitude = bits & 0x7fff;
  if (magnitude < 0x400) {
    const double subnormal = static_cast<int>(magnitude) * 0x1p-24;
    return std::bit_cast<double>(sign | std::bit_cast<std::uint64_t>(subnormal));
  }
  const std::uint64_t rebias = magnitude >= 0x7c00 ? 2047 - 31 : 1023 - 15;
  return std::bit_cast<double>(sign | ((magnitude << 42) + (rebias << 52)));
}

/// For an integer or bool dtype. A uint64 above the range of int64 wraps.
inline std::int64_t decode_integer(DType dtype, std::uint64_t bits) {
  switch (dtype) {
    case int8: return static_cast<std::int8_t>(bits);
    case int16: return static_cast<std::int16_t>(bits);
    case int32: return static_cast<std::int32_t>(bits);
    default: return static_cast<std::int64_t>(bits);
  }
}

inline double decode(DType dtype, std::uint64_t bits) {
  switch (dtype) {
    case float16: return decode_half(bits);
    case bfloat16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case float32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case float64: return std::bit_cast<double>(bits);
    case uint64: return static_cast<double>(bits);
    default: return static_cast<double>(decode_integer(dtype, bits));
  }
}

inline double load(DType dtype, const std::byte* array, std::int64_t index) {
  switch (dtype) {
    case float16: return decode(float16, load_word<std::uint16_t>(array, index));
    case bfloat16: return decode(bfloat16, load_word<std::uint16_t>(array, index));
    case float32: return load_word<float>(array, index);
    case float64: return load_word<double>(array, index);
    default: return decode(dtype, load_bits(dtype, array, index));
  }
}

}  // namespace wf::elements
