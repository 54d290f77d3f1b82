// What several references have in common.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "warpfuzz/host.hpp"

namespace wf::reference {

// These throw BadCase: no launcher could even be called with such inputs. -1 is any extent.

Input floating_input(Host& host, std::string_view name);
Input floating_input(Host& host, std::string_view name, std::initializer_list<std::int64_t> shape);
/// An input in the dtype of `like`.
Input matching_input(Host& host, std::string_view name, const Input& like,
                     std::initializer_list<std::int64_t> shape);
/// An int32 or int64 vector.
Input index_input(Host& host, std::string_view name, std::int64_t length = -1);
/// x0, x1, and so on, in one dtype.
std::vector<Input> numbered_inputs(Host& host);

/// `dim` counted from the front. Refuses the case if it is out of range.
int axis_of(Host& host, std::int64_t dim, int rank);
/// Refuses the case unless `offsets` start at 0, never decrease and stay within `total`. If they
/// are `closed`, they must end at `total`.
void check_offsets(Host& host, const Input& offsets, std::int64_t total, bool closed = true);

/// The elements of a tensor that differ only along one axis.
struct Line {
  /// The flat index of element `i`.
  std::int64_t operator[](std::int64_t i) const { return first + i * stride; }

  std::int64_t first = 0;
  std::int64_t stride = 1;
  std::int64_t length = 0;
};

/// All the lines along one axis, in row-major order of the other axes.
class Lines {
 public:
  /// A tensor of rank 0 has one line of one element, and one without elements has no lines.
  Lines(const Shape& shape, int axis);

  [[nodiscard]] std::int64_t count() const { return count_; }
  Line operator[](std::int64_t i) const {
    return {i / stride_ * stride_ * length_ + i % stride_, stride_, length_};
  }

 private:
  std::int64_t length_ = 1;
  std::int64_t stride_ = 1;
  std::int64_t count_ = 0;
};

/// The greatest number, as a constant. Subtracting it changes no softmax and keeps exp in range.
Real peak_of(const Input& x, Line line);

/// What `pick`, which is max or min, leaves of `values`. Ties share the gradient equally.
Real shared_extreme(std::span<const Real> values, Real (*pick)(const Real&, const Real&));

/// Puts `inputs` side by side in `y`, which has `outer` rows. Each gives an equal part to every
/// row.
void interleave(const std::vector<Input>& inputs, std::int64_t outer, const Output& y);

}  // namespace wf::reference
