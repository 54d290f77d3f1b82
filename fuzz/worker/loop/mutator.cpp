#include "fuzz/worker/loop/mutator.hpp"

#include <algorithm>
#include <numeric>

#include "fuzz/cases/case/random.hpp"
#include "fuzz/cases/draw/steering.hpp"
#include "warpfuzz/draw.hpp"

namespace wf {

bool Mutator::may_spend_on(std::size_t size_class) const {
  const double total = std::reduce(spent_.begin(), spent_.end());
  return 100 * spent_.at(size_class) <= size_classes.at(size_class).time_share * total;
}

// Its share of the time buys that class so few cases that a short run would try few axes.
bool Mutator::is_longest_due() const {
  constexpr std::int64_t cases_between = 800;
  constexpr std::int64_t tries_of_an_axis = 4;
  const std::int64_t due =
      std::min(cases_ / cases_between, tries_of_an_axis * std::ssize(long_axis_weights));
  // But not for most of the time, as where each of 70,000 rows takes a block.
  return longest_cases_ < due && 3 * spent_.back() < std::reduce(spent_.begin(), spent_.end());
}

std::optional<StretchChoices::Reach> Mutator::due_reach(bool is_farther) const {
  using enum StretchChoices::Reach;
  const double share = 0.05 * std::reduce(spent_.begin(), spent_.end());
  if (!draws_large_cases) return std::nullopt;
  if (spent_on_giants_ < share) return is_farther ? past_uint32 : past_int32;
  // A run of a few seconds cannot afford even one.
  return spent_on_millions_ + 2e8 < share ? std::optional(million) : std::nullopt;
}

bool Mutator::may_steer() const {
  // Most are traced, which takes about twice as long as is reckoned.
  return spent_on_steered_ < 0.025 * std::reduce(spent_.begin(), spent_.end());
}

std::size_t Mutator::mutate(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed) {
  const std::size_t steers = Steer::length_in(buffer.first(size));
  if (steers == 0) return mutate_unsteered(buffer, size, seed);
  const std::span rest = buffer.subspan(steers);
  const std::size_t length = mutate_unsteered(rest, size - steers, seed);
  if (may_steer() && rest.front() == revised_first_choice(0)) return steers + length;
  std::shift_left(buffer.begin(), rest.begin() + length, steers);
  return length;
}

std::size_t Mutator::mutate_unsteered(std::span<std::uint8_t> buffer, std::size_t size,
                                      unsigned seed) {
  std::uint64_t index = 0;
  const auto below = [&](std::size_t bound) { return random_bits(seed, index++) % bound; };

  if (StretchChoices::of(buffer.first(size))) {
    std::shift_left(buffer.begin(), buffer.begin() + size, StretchChoices::length);
  }
  const bool was_revised = is_revised(buffer.front());

  // Fresh cases keep the corpus from narrowing what is drawn; a fresh tail keeps a case's shapes.
  const bool is_due = is_longest_due();
  const std::size_t roll = is_due ? 0 : below(100);
  const std::size_t kept = roll < 35 ? 0 : roll < 45 ? std::min(size, below(last_length_)) : size;
  const std::size_t length = std::min(std::max(size, longest_), buffer.size());
  for (std::size_t i = kept; i < length; ++i) buffer[i] = below(256);
  // Choices past the end of the generator's are not worth changing, and early ones matter most.
  for (std::size_t n = roll < 45 ? 0 : 1 + below(4); n > 0; --n) {
    const std::size_t reach = std::min(below(2) == 0 ? last_length_ / 3 + 1 : last_length_, length);
    std::uint8_t& choice = buffer[below(reach)];
    choice = below(8) == 0 ? choice + below(3) - 1 : below(256);
  }

  const std::uint8_t first = Draw(buffer.first(1)).choices().front();
  std::size_t size_class = size_class_of(first);
  if (below(16) == 0) size_class = below(size_classes.size());
  if (!may_spend_on(size_class)) size_class = 0;
  if (is_due) size_class = size_classes.size() - 1;
  if (size_class == size_classes.size() - 1 && kept == 0 && length > 1)
    buffer[1] = longest_cases_++ % long_axis_weights.size();
  // Choices that are kept are read as they were.
  buffer.front() = kept == 0 || was_revised ? revised_first_choice(size_class) : size_class;

  const std::optional reach = due_reach(below(2) == 0);
  if (!reach || kept != 0 || length + StretchChoices::length > buffer.size()) return length;
  buffer.front() = revised_first_choice(below(4) == 0 ? 0 : 1);
  std::shift_right(buffer.begin(), buffer.begin() + length + StretchChoices::length,
                   StretchChoices::length);
  const auto extent = static_cast<std::uint8_t>(below(StretchChoices::extents));
  std::ranges::copy(StretchChoices{*reach, extent}.bytes(), buffer.begin());
  return length + StretchChoices::length;
}

void Mutator::record_large(StretchChoices::Reach reach, bool has_run, std::uint64_t steps) {
  const bool is_giant = reach != StretchChoices::Reach::million;
  const double staging = !has_run ? 0 : is_giant ? 3e7 : 3e8;
  // Their accesses miss the cache, and a giant's touch new pages.
  const double step = is_giant ? 200 : 30;
  (is_giant ? spent_on_giants_ : spent_on_millions_) +=
      40 * least_cost_ + staging + step * static_cast<double>(steps);
}

void Mutator::record(const Choices& made, std::int64_t input_elements, std::uint64_t steps) {
  (made.front() == Steer::mark ? spent_on_steered_ : spent_.at(size_class_of(made.front()))) +=
      least_cost_ + 250 * static_cast<double>(input_elements) + 20 * static_cast<double>(steps);
  ++cases_;
  last_length_ = made.size();
  longest_ = std::max(longest_, made.size());
}

}  // namespace wf
