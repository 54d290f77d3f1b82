// The tensor type that every launcher takes. Plain C++ can include this header.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace wf::kernels {

inline constexpr int max_rank = 8;

enum class DType : std::uint8_t {
  float16,
  bfloat16,
  float32,
  float64,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  boolean,
};

constexpr bool is_floating(DType dtype) { return dtype <= DType::float64; }

constexpr int size_of(DType dtype) {
  using enum DType;
  switch (dtype) {
    case int8:
    case uint8:
    case boolean: return 1;
    case float16:
    case bfloat16:
    case int16:
    case uint16: return 2;
    case float32:
    case int32:
    case uint32: return 4;
    default: return 8;
  }
}

/// A strided tensor in device memory, which it does not own. Strides count elements and may be 0,
/// but no two elements of a tensor that is written may share a place.
struct View {
  [[nodiscard]] std::int64_t size() const {
    std::int64_t count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= shape[axis];
    return count;
  }

  [[nodiscard]] bool is_contiguous() const {
    std::int64_t dense = 1;
    for (int axis = rank - 1; axis >= 0; --axis) {
      if (shape[axis] != 1 && strides[axis] != dense) return false;
      dense *= shape[axis];
    }
    return true;
  }

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data);
  }

  /// The same elements with one more axis, along which they repeat.
  [[nodiscard]] View with_axis(int axis, std::int64_t extent) const {
    View wider = *this;
    std::copy(shape + axis, shape + rank, wider.shape + axis + 1);
    std::copy(strides + axis, strides + rank, wider.strides + axis + 1);
    wider.shape[axis] = extent;
    wider.strides[axis] = 0;
    ++wider.rank;
    return wider;
  }

  /// The elements at index 0 of `axis`.
  [[nodiscard]] View without_axis(int axis) const {
    View narrower = *this;
    std::copy(shape + axis + 1, shape + rank, narrower.shape + axis);
    std::copy(strides + axis + 1, strides + rank, narrower.strides + axis);
    --narrower.rank;
    return narrower;
  }

  void* data = nullptr;  ///< May be null if there is no element.
  DType dtype = DType::float32;
  int rank = 0;
  std::int64_t shape[max_rank] = {};
  std::int64_t strides[max_rank] = {};
};

inline bool same_shape(const View& a, const View& b) {
  return std::equal(a.shape, a.shape + a.rank, b.shape, b.shape + b.rank);
}

/// Whether both have one dtype and one shape.
inline bool alike(const View& a, const View& b) { return a.dtype == b.dtype && same_shape(a, b); }

/// The axis that `dim` names, where a negative one counts from the end.
constexpr std::optional<int> axis_of(std::int64_t dim, int rank) {
  if (dim < -rank || dim >= rank) return std::nullopt;
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

}  // namespace wf::kernels
