// What an op computes, where the JIT has code of its own for that.
//
// The op's handler stays the definition, and any op that names no primitive is compiled to a call
// of it. The widths are those of the op's slots.
#pragma once

#include <cstdint>

namespace wf::sim {

struct Primitive {
  enum Kind : std::uint8_t {
    none,
    // Of 32- or 64-bit integers.
    copy,
    add,
    subtract,
    negate,
    multiply,
    multiply_add,
    multiply_high,  ///< This and the next three take 32 bits only.
    quotient,
    remainder,
    multiply_wide,
    minimum,
    maximum,
    bit_and,
    bit_or,
    bit_xor,
    bit_not,
    shift_left,
    shift_right,
    equal,
    less,
    select,
    extend,  ///< The low `bits` to the whole destination.
    truncate,
    pack,  ///< Two parts of `bits` each, the low one first.
    unpack,
    // Of f32.
    float_add,
    float_subtract,
    float_multiply,
    float_multiply_add,
    float_divide,
    float_root,
    float_minimum,
    float_maximum,
    float_negate,
    float_magnitude,
    float_equal,
    float_less,
    float_less_or_equal,
    float_less_or_greater,
    float_ordered,
    float_from_integer,
    float_from_f16,
    float_from_bf16,
    float_to_f16,
    float_to_bf16,
    // These only gather coverage.
    count_select,
    count_result,
    /// Its state is an `Access`, which may have a shortcut.
    access,
  };

  Kind kind = none;
  bool is_signed = false;
  bool is_negated = false;  ///< Of a comparison.
  bool flushes = false;     ///< Subnormal sources and results become zeros.
  std::uint8_t bits = 0;
};

}  // namespace wf::sim
