// Turns a sequence of choices into the parts of a valid case.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "warpfuzz/case.hpp"

namespace wf {

/// Bounds on one extent.
struct Extent {
  std::int64_t min = 0;
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
  std::int64_t multiple_of = 1;
  /// The elements of work that each unit of this extent adds, which keeps cases small. The default
  /// is the product of the extents drawn before it.
  std::int64_t cost = 0;
};

/// Bounds on a tensor's values. Setting `min` or `max` rules out NaN as well.
struct Values {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  bool finite = false;
};

inline constexpr Values finite{.finite = true};

/// A target's preconditions. They hold for every later draw, those of a borrowed generator and the
/// harness's own (incoming gradients, layouts of outputs) included. The default is valid,
/// contiguous and aligned.
struct Domain {
  /// What `Draw::dtype` may give. A list of options that holds none of these is left as it is.
  std::vector<DType> dtypes;
  /// The rank that `Draw::shape` gives, or -1 for any.
  int rank = -1;
  Extent extents;
  /// Further bounds on the last extent of `Draw::shape`, and on `Draw::width`.
  Extent width;
  /// Bounds on all floating values.
  Values values;
  /// Attrs that always have these values.
  Attrs attrs;
  /// Optional inputs that are never present.
  std::vector<std::string> without;
  /// Every operand starts at a multiple of this many bytes. 1 allows any whole element.
  std::int64_t alignment = 256;
  /// Padded, permuted and zero strides.
  bool strides = false;
  /// Strides that put elements more than 2^31 apart.
  bool giant_strides = false;
  /// Cases that break the operator's contract, which the launcher must refuse.
  bool invalid = false;
  /// Now and then an extent takes a tensor past a million, 2^31 or 2^32 elements, if its bounds
  /// allow that.
  bool giants = true;
};

/// No preconditions at all.
Domain everything();

enum class Sampling : std::uint8_t {
  edges,
  /// What a hand-written random test draws, as a baseline to measure against: extents from 1 to 64,
  /// normal values, scattered indices and offsets, and only valid, contiguous cases.
  plain,
};

/// How the harness makes a case a large one.
struct Stretch {
  std::size_t extent = 0;   ///< In the order of drawing.
  std::int64_t length = 0;  ///< It gets the nearest that its bounds allow.
  bool is_giant = false;    ///< Long tensors repeat, and no layout is unusual.
};

class Steering;

/// Every byte string decodes, and a choice past its end is 0. A lower choice is a simpler one, so
/// list the simplest option first. A call takes as many choices whatever it returns. A case that
/// takes more than 4,096 choices is dropped.
class Draw {
 public:
  explicit Draw(std::span<const std::uint8_t> choices, Sampling sampling = Sampling::edges,
                std::optional<Stretch> stretch = std::nullopt);

  /// For the harness: `steering` has a say in all later extents, wide numbers and tensors.
  void steer_by(Steering& steering) { steering_ = &steering; }

  void within(Domain domain);
  [[nodiscard]] const Domain& domain() const { return domain_; }

  /// An index into `weights`, which give the relative odds.
  std::size_t weighted(std::span<const int> weights);
  std::size_t weighted(std::initializer_list<int> weights) {
    return weighted(std::span(weights.begin(), weights.size()));
  }
  /// True about `percent` times in a hundred.
  bool chance(int percent = 50);
  /// Any from `min` to `max`, both included. The one nearest to 0 is the simplest.
  std::int64_t integer(std::int64_t min, std::int64_t max);
  /// From `min` to `max`, both included, and often exactly one of them.
  double real(double min, double max);
  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[integer(0, static_cast<std::int64_t>(options.size()) - 1)];
  }

  /// One of the `options` that the domain allows.
  DType dtype(std::initializer_list<DType> options = {float32, float16, bfloat16, float64});
  /// Favours 0, 1 and the neighbours of powers of two. Rarely it is long, even above 65535.
  std::int64_t extent(Extent bounds = {});
  /// An extent that serves as the innermost axis.
  std::int64_t width(Extent bounds = {});
  Shape shape(int min_rank, int max_rank);

  /// A pattern (ties, noise on a big offset, extremes...) with a few elements, rows or tiles of
  /// one edge value planted in it, in a layout that the domain allows.
  Tensor tensor(DType dtype, const Shape& shape, Values values = {});
  /// Integers from 0 to `bound` - 1: equal, in order, skewed or scattered.
  Tensor indices(DType dtype, const Shape& shape, std::int64_t bound);
  /// The `segments` + 1 sorted offsets that cut `total` items into segments, empty ones among them.
  /// They run from 0 to `total`, unless there is no segment.
  Tensor offsets(DType dtype, std::int64_t segments, std::int64_t total);
  /// A layout for a tensor that the generator fills itself. No two elements share a place.
  Layout layout(DType dtype, const Shape& shape);

  /// Whether to break the contract in this case: rarely, and only if the domain allows it.
  bool invalid();
  /// Whether the optional input `name` is present.
  bool present(std::string_view name, int percent = 50);
  /// The value that the domain fixes for the attr `name`, or else `drawn`. The harness sets fixed
  /// attrs itself, so a generator needs this only where later draws depend on the attr.
  template <class T>
  [[nodiscard]] auto fixed_or(std::string_view name, T drawn) const {
    if constexpr (std::is_same_v<T, bool>) {
      return domain_.attrs.flag(name, drawn);
    } else if constexpr (std::is_integral_v<T>) {
      return domain_.attrs.integer(name, drawn);
    } else if constexpr (std::is_floating_point_v<T>) {
      return domain_.attrs.real(name, drawn);
    } else {
      return domain_.attrs.text(name, drawn);
    }
  }

  /// Drops the case, uncounted, unless `condition` holds. Drawing only valid cases is faster.
  void assume(bool condition) const;

  /// The patterns of the tensors so far.
  [[nodiscard]] const std::vector<Pattern>& patterns() const { return patterns_; }
  /// The choices so far, each as the lowest byte that means the same.
  [[nodiscard]] const Choices& choices() const { return made_; }

  struct Stretched {
    Extent bounds;
    std::int64_t length = 0;
  };
  /// The extent that the `Stretch` names, if it was drawn where the domain allows giants.
  [[nodiscard]] const std::optional<Stretched>& stretched() const { return stretched_; }

 private:
  /// One of `count` equally likely options, where `count` is at most 256.
  unsigned uniform(unsigned count);
  [[nodiscard]] unsigned next_byte() const;
  /// A number of `count` choices, the most significant first. Choices of the first revision have
  /// none of these, and give 0.
  std::uint64_t extra_bits(int count);
  /// `integer`, for a range of more than 256.
  std::int64_t wide_integer(std::int64_t min, std::int64_t max);
  /// Takes choices without using them, so that those after keep their places.
  void skip(std::size_t count);
  /// For a tensor that is to repeat, its period.
  Tensor blank(DType dtype, const Shape& shape) const;
  /// Gives what came of a `blank` its layout, or its whole shape.
  Tensor completed(Tensor tensor, const Shape& shape);
  Pattern pattern(DType dtype);
  void plant(Tensor& tensor, const Pattern& around);
  Layout layout_of(DType dtype, const Shape& shape, bool may_overlap);

  std::span<const std::uint8_t> source_;
  bool plain_;
  bool revised_ = false;
  std::optional<Stretch> stretch_;
  std::optional<Stretched> stretched_;
  Steering* steering_ = nullptr;
  Choices made_;
  std::vector<Pattern> patterns_;
  Domain domain_;

  // The first choices of every case. They go together, so that most cases are small, many are
  // wholly contiguous, and inf and NaN leave most results to be judged.
  std::size_t size_class_ = 0;
  std::size_t long_axis_ = 0;
  bool hostile_values_ = false;
  bool unusual_layouts_ = false;

  std::size_t extents_drawn_ = 0;
  std::int64_t product_of_extents_ = 1;
  std::int64_t product_of_short_extents_ = 1;
};

}  // namespace wf
