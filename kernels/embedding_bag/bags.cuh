// The operands of embedding_bag as its kernels see them.
#pragma once

#include "kernels/common/segment_teams.cuh"
#include "kernels/embedding_bag.hpp"

namespace wf::kernels {

/// Whether shapes, dtypes and attrs fit together. `y` is the result or its gradient.
bool embedding_bag_accepts(const EmbeddingBag& op, const View& y);

inline std::int64_t bag_count(const EmbeddingBag& op) {
  return op.offsets.shape[0] - (op.include_last_offset ? 1 : 0);
}

/// Which rows each bag uses.
struct Bags {
  static constexpr std::int64_t none = -1;

  explicit Bags(const EmbeddingBag& op)
      : indices(op.indices),
        segments{Integers(op.offsets), bag_count(op), op.offsets.size() > 0 ? indices.size : 0},
        rows(op.weight.shape[0]),
        padding(op.padding_idx ? (*op.padding_idx + rows) % rows : none) {}

  /// The row at `position`. Gives `none` for padding, and for a bad index, which it refuses.
  __device__ std::int64_t checked_row(std::int64_t position, int* status) const {
    const std::int64_t row = indices[position];
    if (0 <= row && row < rows) return row == padding ? none : row;
    refuse(status);
    return none;
  }

  Integers indices;
  OpenSegments segments;  ///< Without offsets there is no bag, and no index is used.
  std::int64_t rows;
  std::int64_t padding;
};

/// Each is 1 if there are none.
template <class T>
struct SampleWeights {
  explicit SampleWeights(const std::optional<View>& view)
      : data(view ? view->as<const T>() : nullptr), step(view ? view->strides[0] : 0) {}

  __device__ Compute<T> operator[](std::int64_t position) const {
    return data ? static_cast<Compute<T>>(data[position * step]) : 1;
  }

  const T* data;
  std::int64_t step;
};

}  // namespace wf::kernels
