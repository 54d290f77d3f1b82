// What the faulty segment_reduce kernels share. They are plain: float32, and a column a thread.
#pragma once

#include "kernels/common/segment_teams.cuh"
#include "kernels/known_bugs/each.cuh"
#include "kernels/known_bugs/segment_reduce/bugs.hpp"

namespace wf::kernels::known_bugs {

/// Whether a plain kernel for `mode` can take the case.
inline bool is_plain(const SegmentReduce& op, const View& y, SegmentMode mode) {
  return op.mode == mode && y.dtype == DType::float32 && segment_reduce_accepts(op, y);
}

struct PlainSegments {
  PlainSegments(const SegmentReduce& op, const View& y, int* status)
      : segments(segments_of(op.offsets, op.x)), x(op.x), y(y), width(y.shape[1]), status(status) {}

  __device__ Range rows(std::int64_t segment) const {
    segments.check_ends(status);
    return segments.checked(segment, status);
  }

  Segments segments;
  Matrix<const float> x;
  Matrix<float> y;
  std::int64_t width;
  int* status;
};

}  // namespace wf::kernels::known_bugs
