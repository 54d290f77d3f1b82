// Scalar choices.
#include "warpfuzz/draw.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "fuzz/cases/case/case_file.hpp"
#include "fuzz/cases/case/random.hpp"
#include "fuzz/cases/draw/discarded.hpp"
#include "fuzz/cases/draw/lucky_seeds.hpp"
#include "fuzz/cases/draw/size_class.hpp"
#include "fuzz/cases/draw/steering.hpp"

namespace wf {
namespace {

using Unsigned = std::uint64_t;

/// Counts up from the integer that is nearest to 0 to `max`, and then down from it to `min`.
std::int64_t nth_integer(std::int64_t min, std::int64_t max, Unsigned n) {
  const Unsigned origin = std::clamp<std::int64_t>(0, min, max);
  const Unsigned above = max - origin;
  return n <= above ? origin + n : origin - (n - above);
}

/// Maps the bits of doubles to integers that are in the same order, and back.
std::int64_t flip_negative(std::int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

/// Counts the doubles from `min`, and starts again after `max`.
double nth_double(double min, double max, std::uint64_t n) {
  const std::uint64_t first = flip_negative(std::bit_cast<std::int64_t>(min));
  const std::uint64_t last = flip_negative(std::bit_cast<std::int64_t>(max));
  if (min == max) return min;
  return std::bit_cast<double>(flip_negative(first + n % (last - first + 1)));
}

}  // namespace

Domain everything() {
  return {.alignment = 1, .strides = true, .giant_strides = true, .invalid = true};
}

Draw::Draw(std::span<const std::uint8_t> choices, Sampling sampling, std::optional<Stretch> stretch)
    : source_(choices), plain_(sampling == Sampling::plain), stretch_(stretch) {
  made_.reserve(256);
  std::array<int, size_classes.size()> weights{};
  std::ranges::transform(size_classes, weights.begin(), &SizeClass::weight);
  revised_ = is_revised(next_byte());
  size_class_ = revised_ ? size_class_of(made_.emplace_back(next_byte())) : weighted(weights);
  long_axis_ = weighted(long_axis_weights);
  hostile_values_ = chance(25);
  unusual_layouts_ = chance(plain_ || (stretch && stretch->is_giant) ? 0 : 45);
}

void Draw::within(Domain domain) { domain_ = std::move(domain); }

void Draw::assume(bool condition) const {
  if (!condition) throw Discarded("an assumption of the generator does not hold");
}

unsigned Draw::next_byte() const {
  // A generator that draws until it likes the result gets zeros for ever once the choices end.
  if (made_.size() >= max_choices) throw Discarded("the generator makes too many choices");
  return made_.size() < source_.size() ? source_[made_.size()] : 0;
}

void Draw::skip(std::size_t count) { made_.resize(made_.size() + count); }

unsigned Draw::uniform(unsigned count) { return made_.emplace_back(next_byte() % count); }

std::uint64_t Draw::extra_bits(int count) {
  std::uint64_t bits = 0;
  for (int i = 0; revised_ && i < count; ++i) bits = bits << 8 | uniform(256);
  return bits;
}

// The lowest bytes name the options directly, so that lowering a byte simplifies the choice. The
// rest are shared out by weight.
std::size_t Draw::weighted(std::span<const int> weights) {
  const int total = std::reduce(weights.begin(), weights.end());
  if (total <= 0 || weights.size() > 128) {
    throw BadCase("Draw::weighted takes at most 128 weights, one of them above zero");
  }
  std::size_t option = next_byte();
  if (option >= weights.size()) {
    auto ticket =
        static_cast<std::int64_t>((option - weights.size()) * total / (256 - weights.size()));
    for (option = 0; (ticket -= weights[option]) >= 0;) ++option;
  }
  while (weights[option] <= 0) option = (option + 1) % weights.size();
  return made_.emplace_back(option);
}

bool Draw::chance(int percent) {
  percent = std::clamp(percent, 0, 100);
  return weighted({100 - percent, percent}) == 1;
}

std::int64_t Draw::integer(std::int64_t min, std::int64_t max) {
  if (min > max) throw BadCase("Draw::integer was given an empty range");
  const Unsigned last = static_cast<Unsigned>(max) - min;
  if (last < 256) return nth_integer(min, max, uniform(last + 1));
  const std::int64_t drawn = wide_integer(min, max);
  return steering_ != nullptr ? steering_->integer(drawn, min, max) : drawn;
}

std::int64_t Draw::wide_integer(std::int64_t min, std::int64_t max) {
  const Unsigned last = static_cast<Unsigned>(max) - min;
  const std::size_t where = weighted({3, 1, 1, 4});
  const unsigned seed = uniform(256);
  const unsigned near = seed < 128 ? 0 : seed % 16;
  const Unsigned extra = extra_bits(8);
  if (where == 0) return nth_integer(min, max, seed);
  if (where == 1) return min + near;
  if (where == 2) return max - near;
  if (revised_ && seed >= 224) {
    const std::int64_t lucky = lucky_seeds.at(seed % lucky_seeds.size());
    if (lucky >= min && lucky <= max) return lucky;
  }
  const Unsigned bits = revised_ ? extra : random_bits(seed, made_.size());
  return nth_integer(min, max, last == ~Unsigned{0} ? bits : bits % (last + 1));
}

double Draw::real(double min, double max) {
  if (!(min <= max && std::isfinite(min) && std::isfinite(max))) {
    throw BadCase("Draw::real needs a finite range");
  }
  const std::size_t where = weighted({1, 1, 1, 5});
  const unsigned seed = uniform(256);
  const std::uint64_t bits = revised_ ? extra_bits(8) : random_bits(seed, 0);
  // Most are spread evenly over the range, and the rest over the doubles in it.
  const double inside = revised_ && seed >= 224 ? nth_double(min, max, bits)
                                                : std::lerp(min, max, unit_interval(bits));
  const std::array values{0.0, min, max, inside};
  const double drawn = std::clamp(values.at(where), min, max);
  return steering_ != nullptr ? steering_->real(drawn, min, max) : drawn;
}

DType Draw::dtype(std::initializer_list<DType> options) {
  std::vector<DType> allowed(options);
  const auto ruled_out = [&](DType dtype) {
    return std::ranges::count(domain_.dtypes, dtype) == 0;
  };
  if (!std::ranges::all_of(allowed, ruled_out)) std::erase_if(allowed, ruled_out);
  return allowed[integer(0, std::ssize(allowed) - 1)];
}

bool Draw::invalid() { return chance(domain_.invalid && !plain_ && !stretch_ ? 4 : 0); }

bool Draw::present(std::string_view name, int percent) {
  return chance(std::ranges::count(domain_.without, name) == 0 ? percent : 0);
}

}  // namespace wf
