// Indices and offsets.
#include <algorithm>

#include "fuzz/cases/case/random.hpp"
#include "fuzz/cases/draw/steering.hpp"
#include "warpfuzz/draw.hpp"

namespace wf {

Tensor Draw::indices(DType dtype, const Shape& shape, std::int64_t bound) {
  Tensor tensor = blank(dtype, shape);
  assume(bound > 0 || tensor.size() == 0);
  bound = std::clamp<std::int64_t>(bound - 1, 0, integer_limits(dtype).max - 1) + 1;

  using Form = Pattern::Form;
  constexpr std::size_t scattered = 5;
  // Only a giant's last rows lie past the power of two.
  const int far = stretch_ ? 8 : 0;
  const std::size_t form = plain_ ? scattered : weighted({1, 3, 1 + far, 2, 1 + far, 10, 3});
  const std::uint64_t seed = uniform(256);
  const auto last = static_cast<double>(bound - 1);
  const std::array patterns{
      Pattern{Form::fill, 0},
      Pattern{Form::ramp, 0, 1, bound},
      Pattern{Form::fill, last},
      Pattern{Form::fill, static_cast<double>(seed % bound)},
      Pattern{Form::ramp, last, -1, bound},
      Pattern{Form::integers, 0, 1, bound, seed},
      Pattern{Form::integers, last, -1, std::min<std::int64_t>(bound, 2), seed},  // Skewed.
  };
  patterns_.emplace_back(patterns.at(form)).apply(tensor);
  if (steering_ != nullptr) {
    steering_->elements(tensor);
    for (std::int64_t i = 0; i < std::min(tensor.size(), Steer::elements); ++i)
      tensor.set_integer(i, std::clamp<std::int64_t>(tensor.integer(i), 0, bound - 1));
  }
  return completed(std::move(tensor), shape);
}

Tensor Draw::offsets(DType dtype, std::int64_t segments, std::int64_t total) {
  Tensor tensor = blank(dtype, {segments + 1});
  assume(total <= integer_limits(dtype).max && tensor.size() == segments + 1);

  enum Cuts : std::uint8_t { even, all_in_last, all_in_first, all_in_one, random };
  const std::size_t cuts = plain_ ? random : weighted({4, 1, 1, 1, 10});
  const std::uint64_t seed = uniform(256);
  Shape offsets(segments + 1, segments == 0 ? 0 : total);
  offsets.front() = 0;
  for (std::int64_t i = 1; i < segments; ++i) {
    switch (cuts) {
      case even: offsets[i] = total * i / segments; break;
      case all_in_last: offsets[i] = 0; break;
      case all_in_first: break;
      case all_in_one:
        offsets[i] = i > static_cast<std::int64_t>(seed % segments) ? total : 0;
        break;
      default: offsets[i] = static_cast<std::int64_t>(random_bits(seed, i) % (total + 1));
    }
  }
  std::ranges::sort(offsets);

  enum Emptied : std::uint8_t { none, first, last, middle };
  const std::size_t emptied = plain_ ? none : weighted({12, 2, 2, 2});
  if (segments > 1 && emptied == first) offsets[1] = 0;
  if (segments > 1 && emptied == last) offsets[segments - 1] = total;
  if (segments > 2 && emptied == middle) offsets[segments / 2 + 1] = offsets[segments / 2];

  for (std::int64_t i = 0; i <= segments; ++i) tensor.set_integer(i, offsets[i]);
  tensor.set_layout(layout(dtype, tensor.shape()));
  return tensor;
}

}  // namespace wf
