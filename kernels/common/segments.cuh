// Ragged data: integers of either width, and the segments that a list of offsets cuts out.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/common/view.hpp"

namespace wf::kernels {

/// Tells the host that device memory holds a value that the operator does not take.
__device__ inline void refuse(int* status) { atomicOr(status, 1); }

inline bool is_index_list(const View& view) {
  return view.rank == 1 && (view.dtype == DType::int32 || view.dtype == DType::int64);
}

/// An index list. Its width is a run-time value: the branch is uniform, and cheap beside the load.
struct Integers {
  explicit Integers(const View& view)
      : data(view.as<const char>()),
        step(view.strides[0] * size_of(view.dtype)),
        size(view.shape[0]),
        wide(view.dtype == DType::int64) {}

  __device__ std::int64_t operator[](std::int64_t index) const {
    const void* address = data + index * step;
    return wide ? *static_cast<const std::int64_t*>(address) : *static_cast<const int*>(address);
  }

  const char* data;
  std::int64_t step;  ///< In bytes.
  std::int64_t size;
  bool wide;
};

struct Range {
  __device__ std::int64_t size() const { return end - begin; }

  std::int64_t begin;
  std::int64_t end;
};

/// `count` segments that cover `items` items. With `may_be_open`, the offset at which the last
/// one ends may be left out.
template <bool may_be_open>
struct BasicSegments {
  /// For offsets that are known to be valid.
  __device__ Range operator[](std::int64_t segment) const {
    return {offsets[segment], end_before(segment + 1)};
  }

  /// Refuses a segment that runs backwards or outside the items, and gives an empty one for it.
  __device__ Range checked(std::int64_t segment, int* status) const {
    const Range range = (*this)[segment];
    if (0 <= range.begin && range.begin <= range.end && range.end <= items) return range;
    refuse(status);
    return {};
  }

  /// Refuses offsets that do not run from 0 to `items`. Every thread of a grid may call this.
  __device__ void check_ends(int* status) const {
    if (blockIdx.x + threadIdx.x != 0) return;
    if (offsets[0] != 0 || end_before(count) != items) refuse(status);
  }

  /// The segment that holds `item`: the last to begin at or before it, so never an empty one.
  __device__ std::int64_t holding(std::int64_t item) const {
    std::int64_t found = 0;
#pragma unroll 1
    for (std::int64_t past = count; past - found > 1;) {
      const std::int64_t middle = (found + past) >> 1;
      (offsets[middle] <= item ? found : past) = middle;
    }
    return found;
  }

  /// Where the segment before `next` ends.
  __device__ std::int64_t end_before(std::int64_t next) const {
    return may_be_open && next == offsets.size ? items : offsets[next];
  }

  Integers offsets;  ///< At least one.
  std::int64_t count;
  std::int64_t items;
};

using Segments = BasicSegments<false>;
using OpenSegments = BasicSegments<true>;

/// The segments of the first axis of `items`, from offsets that include the last one.
inline Segments segments_of(const View& offsets, const View& items) {
  return {Integers(offsets), offsets.shape[0] - 1, items.shape[0]};
}

}  // namespace wf::kernels
