// A tensor's values from a few numbers.
#pragma once

#include <cstdint>

#include "warpfuzz/tensor.hpp"

namespace wf {

/// Element i is `center + scale * f(i)`, rounded to the dtype. Case files store patterns, so what
/// one gives must never change.
struct Pattern {
  enum class Form : std::uint8_t {
    fill,      ///< Every element is `center`.
    ramp,      ///< f(i) = i mod `range`.
    integers,  ///< f(i) is one of 0 to `range` - 1.
    uniform,   ///< f(i) lies in [-1, 1).
    bell,      ///< f(i) is close to normal, with mean 0 and variance 1.
    wide,      ///< f(i) has either sign and any exponent from -`range` to `range`.
    bits,      ///< Any bits at all.
  };

  void apply(Tensor& tensor) const;

  Form form = Form::fill;
  double center = 0;
  double scale = 1;
  std::int64_t range = 1;
  std::uint64_t seed = 0;
};

}  // namespace wf
