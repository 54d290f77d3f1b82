#include "fuzz/cases/draw/steering.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace wf {

std::size_t Steer::length_in(std::span<const std::uint8_t> choices) {
  std::size_t used = 0;
  while (used < most * length && used + length < choices.size() && choices[used] == mark)
    used += length;
  return used;
}

Choices Steer::bytes() const {
  Choices choices{mark, draw, element};
  for (int shift = 56; shift >= 0; shift -= 8) choices.push_back(bits >> shift);
  return choices;
}

Choices Steer::added_to(const Choices& choices) const {
  const std::size_t used = length_in(choices);
  const std::size_t kept = std::min(used, (most - 1) * length);
  Choices result = bytes();
  result.insert(result.end(), choices.begin(), choices.begin() + kept);
  result.insert(result.end(), choices.begin() + used, choices.end());
  return result;
}

std::span<const std::uint8_t> Steering::begin_case(std::span<const std::uint8_t> choices) {
  steers_.clear();
  drawn.clear();
  draws_ = 0;
  const std::size_t used = Steer::length_in(choices);
  for (std::size_t at = 0; at < used; at += Steer::length) {
    std::uint64_t bits = 0;
    for (std::size_t i = 3; i < Steer::length; ++i) bits = bits << 8 | choices[at + i];
    steers_.push_back({choices[at + 1], choices[at + 2], static_cast<std::int64_t>(bits)});
  }
  return choices.subspan(used);
}

Choices Steering::bytes() const {
  Choices choices;
  for (const Steer& steer : steers_) std::ranges::copy(steer.bytes(), std::back_inserter(choices));
  return choices;
}

std::optional<Steer> Steering::next() {
  const auto found = std::ranges::find(steers_, draws_++, &Steer::draw);
  return found == steers_.end() ? std::nullopt : std::optional(*found);
}

template <class Number>
Number Steering::kept(Drawn::Kind kind, Number value) {
  if (keeps_drawn) drawn.push_back({kind, {static_cast<long double>(value)}});
  return value;
}

std::int64_t Steering::extent(std::int64_t drawn, const Extent& bounds) {
  const auto steer = next();
  if (steer && steer->bits >= bounds.min && steer->bits <= bounds.max) {
    // Towards what was drawn, it would fall short of the constant.
    const std::int64_t step = bounds.multiple_of;
    const std::int64_t nearest = (steer->bits + (steer->bits > drawn ? step - 1 : 0)) / step * step;
    if (nearest >= bounds.min && nearest <= bounds.max) drawn = nearest;
  }
  return kept(Drawn::Kind::extent, drawn);
}

std::int64_t Steering::integer(std::int64_t drawn, std::int64_t min, std::int64_t max) {
  const auto steer = next();
  return kept(Drawn::Kind::integers, steer ? std::clamp(steer->bits, min, max) : drawn);
}

double Steering::real(double drawn, double min, double max) {
  const auto steer = next();
  const double wanted = steer ? std::bit_cast<double>(steer->bits) : drawn;
  return kept(Drawn::Kind::reals, wanted >= min && wanted <= max ? wanted : drawn);
}

void Steering::elements(Tensor& tensor) {
  const bool is_real = is_floating(tensor.dtype());
  if (const auto steer = next(); steer && steer->element < tensor.size()) {
    const double value = is_real ? std::bit_cast<double>(steer->bits) : steer->bits;
    tensor.set_bits(steer->element, to_bits(tensor.dtype(), value));
  }
  if (!keeps_drawn) return;
  Drawn& kept = drawn.emplace_back(Drawn{is_real ? Drawn::Kind::reals : Drawn::Kind::integers});
  for (std::int64_t i = 0; i < std::min(tensor.size(), Steer::elements); ++i)
    kept.values.push_back(tensor.value(i));
}

}  // namespace wf
