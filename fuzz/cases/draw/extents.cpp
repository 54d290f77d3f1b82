// Extents and shapes.
#include <algorithm>
#include <numeric>

#include "fuzz/cases/draw/size_class.hpp"
#include "fuzz/cases/draw/steering.hpp"
#include "warpfuzz/draw.hpp"

namespace wf {
namespace {

struct Favourite {
  std::int64_t extent;
  int weight;
};

/// Either side of the widths of a vector, a warp, a tile and a block, of 48 KiB of floats, and of
/// the limit on a grid's y and z.
constexpr Favourite favourites[] = {
    {0, 22},    {1, 34},    {2, 28},    {3, 22},    {4, 16},    {5, 8},     {6, 3},     {7, 4},
    {8, 12},    {9, 4},     {12, 2},    {15, 2},    {16, 6},    {17, 2},    {24, 2},    {31, 3},
    {32, 5},    {33, 5},    {40, 2},    {63, 2},    {64, 3},    {65, 3},    {96, 2},    {127, 1},
    {128, 2},   {129, 2},   {160, 1},   {255, 1},   {256, 2},   {257, 2},   {384, 1},   {511, 1},
    {512, 2},   {513, 2},   {768, 1},   {1023, 1},  {1024, 2},  {1025, 2},  {2047, 1},  {2048, 2},
    {2049, 2},  {4095, 1},  {4096, 2},  {4097, 2},  {8192, 2},  {8193, 2},  {12288, 1}, {12289, 2},
    {16384, 1}, {16385, 1}, {25000, 1}, {32767, 1}, {32768, 1}, {32769, 1}, {50257, 1}, {65535, 1},
    {65536, 4}, {65537, 4}, {70000, 3}};

constexpr std::size_t choices_per_extent = 2;

Extent both(const Extent& a, const Extent& b) {
  return {.min = std::max(a.min, b.min),
          .max = std::min(a.max, b.max),
          .multiple_of = std::lcm(a.multiple_of, b.multiple_of),
          .cost = std::max(a.cost, b.cost)};
}

/// The extents to choose from, in rising order.
struct Menu {
  /// With `offer_last`, `last` is on it even where it is no favourite.
  Menu(std::int64_t first, std::int64_t last, bool offer_last) {
    add(first, first <= 1 ? favourites[first].weight : 30);
    for (const auto [extent, weight] : favourites) {
      if (extent > first && extent <= last) add(extent, weight);
    }
    if (offer_last && last > extents[size - 1]) add(last, 6);
  }

  void add(std::int64_t extent, int weight) {
    extents[size] = extent;
    weights[size++] = weight;
  }

  std::array<std::int64_t, std::size(favourites) + 2> extents{};
  std::array<int, std::size(favourites) + 2> weights{};
  std::size_t size = 0;
};

}  // namespace

std::int64_t Draw::extent(Extent bounds) {
  bounds = both(bounds, domain_.extents);
  const std::int64_t step = bounds.multiple_of;
  if (step <= 0 || bounds.min < 0 || (bounds.min + step - 1) / step > bounds.max / step) {
    throw BadCase("no extent meets the bounds that the generator and its domain set");
  }

  if (plain_) {
    const std::int64_t steps = integer(1, std::max<std::int64_t>(64 / step, 1));
    return step * std::clamp(steps, (bounds.min + step - 1) / step, bounds.max / step);
  }

  const std::size_t nth = extents_drawn_++;
  if (stretch_ && stretch_->extent == nth && domain_.giants) {
    skip(choices_per_extent);
    const std::int64_t steps = (std::max(stretch_->length, bounds.min) + step - 1) / step;
    return stretched_.emplace(Stretched{bounds, step * std::min(steps, bounds.max / step)}).length;
  }

  const SizeClass& size = size_classes.at(size_class_);
  const bool is_long = size.long_extent > 0 && nth == long_axis_;
  // An extent with a cost of its own adds to the work, where any other multiplies it.
  const std::int64_t cost = bounds.cost > 0 ? bounds.cost : product_of_extents_;
  const std::int64_t short_cost = bounds.cost > 0 ? std::min(bounds.cost, product_of_short_extents_)
                                                  : product_of_short_extents_;
  const std::int64_t room =
      std::min(size.budget / cost, is_long ? size.budget : size.short_budget / short_cost);

  // From here on, extents count in steps. There is always room for one step.
  const std::int64_t first = (bounds.min + step - 1) / step;
  const std::int64_t most = bounds.max / step;
  const std::int64_t last = std::clamp(std::max<std::int64_t>(room / step, 1), first, most);
  Menu menu(first, last, last == most);
  for (std::size_t i = 0; is_long && i < menu.size; ++i) {
    if (menu.extents[i] * step >= size.long_extent || i + 1 == menu.size) menu.weights[i] *= 400;
  }

  // The second choice reaches the extents between two favourites.
  const std::size_t index = weighted(std::span(menu.weights).first(menu.size));
  const std::int64_t gap =
      (index + 1 < menu.size ? menu.extents[index + 1] : last + 1) - menu.extents[index];
  const unsigned between = next_byte() < 64 ? next_byte() : 0;
  made_.push_back(gap > 1 ? between : 0);
  std::int64_t extent =
      step * (menu.extents[index] + (gap <= 64 ? between % gap : between * gap / 64));
  if (steering_ != nullptr) {
    bounds.max = std::min(bounds.max, size_classes.back().budget / cost);
    extent = steering_->extent(extent, bounds);
  }

  const auto grow = [&](std::int64_t& product, std::int64_t times) {
    constexpr std::int64_t enough = 1 << 30;
    product = std::clamp(std::min(times, enough) * std::min(extent, enough), product, enough);
  };
  grow(product_of_extents_, cost);
  if (!is_long) grow(product_of_short_extents_, short_cost);
  return extent;
}

std::int64_t Draw::width(Extent bounds) { return extent(both(bounds, domain_.width)); }

Shape Draw::shape(int min_rank, int max_rank) {
  if (domain_.rank >= 0) min_rank = max_rank = domain_.rank;
  const auto rank = static_cast<int>(integer(min_rank, max_rank));
  // The innermost axis comes first: it matters most, and keeps its choices when the rank drops.
  Shape shape(rank);
  for (int axis = rank - 1; axis >= 0; --axis) shape[axis] = axis == rank - 1 ? width() : extent();
  skip((max_rank - rank) * choices_per_extent);
  return shape;
}

}  // namespace wf
