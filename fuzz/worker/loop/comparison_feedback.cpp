#include "fuzz/worker/loop/comparison_feedback.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace wf {
namespace {

using Kind = Steering::Drawn::Kind;

/// A value may equal a drawn number by chance, so a comparison gets several cases.
constexpr int most_tries = 6;
constexpr std::size_t most_proposals = 128;
constexpr int most_between = 512;

/// The extent that takes a multiple of it to `side` (-1, 0 or 1) of the constant.
std::optional<std::int64_t> extent_for(const sim::Comparison& seen, long double extent, int side) {
  // Everything is a multiple of 1.
  const bool is_multiple = extent > 1 ? std::fmod(seen.value, extent) == 0 : seen.value == extent;
  if (seen.is_real || seen.value <= 0 || !is_multiple) return std::nullopt;
  const long double exact = seen.constant / (seen.value / extent);
  const long double wanted = side < 0   ? std::ceil(exact) - 1
                             : side > 0 ? std::floor(exact) + 1
                                        : exact;
  if (wanted != std::floor(wanted) || wanted < 0 || wanted > size_classes.back().budget)
    return std::nullopt;
  return static_cast<std::int64_t>(wanted);
}

/// The bits of a `Steer` for a number that was compared as it is, or as its absolute value.
std::optional<std::int64_t> number_for(const sim::Comparison& seen, Kind kind, long double number,
                                       int side) {
  if (seen.is_real != (kind == Kind::reals) || std::abs(number) == 1 || number == 0)
    return std::nullopt;
  if (!seen.is_real) {
    const long double wanted = std::clamp<long double>(seen.constant + side, INT64_MIN, INT64_MAX);
    return number == seen.value ? std::optional<std::int64_t>(wanted) : std::nullopt;
  }
  const auto value = static_cast<float>(seen.value);
  const auto drawn = static_cast<float>(number);
  if (drawn != value && -drawn != value) return std::nullopt;
  // Far enough to be another number in bfloat16.
  const auto wanted = static_cast<double>(seen.constant + side * std::abs(seen.constant) / 128);
  return std::bit_cast<std::int64_t>(drawn == value ? wanted : -wanted);
}

std::optional<Steer> steer_for(const sim::Comparison& seen, const Steering::Drawn& drawn,
                               std::uint8_t draw, int side) {
  for (std::size_t i = 0; i < drawn.values.size(); ++i) {
    const auto bits = drawn.kind == Kind::extent
                          ? extent_for(seen, drawn.values[i], side)
                          : number_for(seen, drawn.kind, drawn.values[i], side);
    if (bits) return Steer{draw, static_cast<std::uint8_t>(i), *bits};
  }
  return std::nullopt;
}

}  // namespace

bool ComparisonFeedback::wants_trace(bool is_small) {
  if (std::exchange(has_proposed_, false)) return true;
  if (!is_small || ++untraced_cases_ < cases_between_ || !proposals_.empty()) return false;
  untraced_cases_ = 0;
  cases_between_ = std::min(cases_between_ + cases_between_ / 4, most_between);
  return true;
}

void ComparisonFeedback::observe(const sim::Comparison& comparison) {
  if (!std::isfinite(comparison.constant)) return;
  Site& site = sites_[{comparison.site, comparison.constant}];
  const long double value = comparison.value;
  if (site.in_this_case == std::array<bool, 3>{}) pending_.push_back(&site);
  site.in_this_case.at(value < comparison.constant    ? 0
                       : value == comparison.constant ? 1
                                                      : 2) = true;
  site.last = comparison;
}

void ComparisonFeedback::propose(const Choices& choices,
                                 const std::vector<Steering::Drawn>& drawn) {
  for (std::size_t i = 0; i < pending_.size() && proposals_.size() < most_proposals; ++i) {
    Site& site = *pending_[i];
    // The terms of a conjunction are neighbours, and each may have held without the other.
    if (!site.in_this_case[1] &&
        ((i > 0 && pending_[i - 1]->has_rare_equality()) ||
         (i + 1 < pending_.size() && pending_[i + 1]->has_rare_equality()))) {
      const std::size_t waiting = proposals_.size();
      propose_for(site.last, 0, choices, drawn);
      std::ranges::rotate(proposals_, proposals_.begin() + waiting);
    }
    bool has_tried = false;
    for (const int side : {0, 1, -1}) {
      if (site.tries < most_tries && site.is_rare(side) && !site.in_this_case.at(side + 1))
        has_tried |= propose_for(site.last, side, choices, drawn);
    }
    site.tries += has_tried ? 1 : 0;
  }
  for (Site* site : std::exchange(pending_, {})) {
    for (std::size_t side = 0; side < site->cases.size(); ++side)
      site->cases[side] += std::exchange(site->in_this_case[side], false) ? 1 : 0;
  }
}

bool ComparisonFeedback::propose_for(const sim::Comparison& seen, int side, const Choices& choices,
                                     const std::vector<Steering::Drawn>& drawn) {
  bool has_any = false;
  for (std::size_t draw = 0; draw < std::min<std::size_t>(drawn.size(), UINT8_MAX); ++draw) {
    const std::optional steer = steer_for(seen, drawn[draw], draw, side);
    if (!steer) continue;
    has_any = true;
    Choices proposal = steer->added_to(choices);
    if (std::ranges::count(proposals_, proposal) == 0) proposals_.push_back(std::move(proposal));
  }
  return has_any;
}

std::optional<Choices> ComparisonFeedback::next_proposal() {
  if (proposals_.empty()) return std::nullopt;
  Choices choices = std::move(proposals_.front());
  proposals_.pop_front();
  has_proposed_ = true;
  return choices;
}

}  // namespace wf
