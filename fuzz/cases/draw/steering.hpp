// Puts numbers that no choice may reach, such as a kernel's own constants, in the place of drawn
// ones. Each stays inside the bounds that the generator has given.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fuzz/cases/draw/stretch.hpp"
#include "warpfuzz/draw.hpp"

namespace wf {

/// Its choices come before those of an ordinary case.
struct Steer {
  static constexpr std::uint8_t mark = StretchChoices::mark + 1;
  static constexpr std::size_t length = 11;
  static constexpr std::size_t most = 4;
  /// How many of a tensor's first elements it can reach.
  static constexpr std::int64_t elements = 256;

  /// How many of the first `choices` are those of steers.
  static std::size_t length_in(std::span<const std::uint8_t> choices);
  [[nodiscard]] Choices bytes() const;
  /// It comes first, so that it counts. The oldest steer of `choices` may have to go.
  [[nodiscard]] Choices added_to(const Choices& choices) const;

  std::uint8_t draw = 0;     ///< Among those that `Steering` is asked about.
  std::uint8_t element = 0;  ///< If that is a tensor.
  std::int64_t bits = 0;     ///< An integer, or those of a double.
};

class Steering {
 public:
  struct Drawn {
    enum class Kind : std::uint8_t { extent, integers, reals };

    Kind kind = Kind::extent;
    /// One number, or a tensor's first elements.
    std::vector<long double> values;
  };

  /// Takes the steers off the front of a case's choices, and returns the rest.
  std::span<const std::uint8_t> begin_case(std::span<const std::uint8_t> choices);
  /// What it has taken.
  [[nodiscard]] Choices bytes() const;

  // For `Draw`. The bounds are inclusive.

  std::int64_t extent(std::int64_t drawn, const Extent& bounds);
  std::int64_t integer(std::int64_t drawn, std::int64_t min, std::int64_t max);
  double real(double drawn, double min, double max);
  /// The caller has to bring the element within its bounds.
  void elements(Tensor& tensor);

  /// Whether to fill `drawn`.
  bool keeps_drawn = false;
  std::vector<Drawn> drawn;

 private:
  std::optional<Steer> next();
  template <class Number>
  Number kept(Drawn::Kind kind, Number value);

  std::vector<Steer> steers_;
  std::size_t draws_ = 0;
};

}  // namespace wf
