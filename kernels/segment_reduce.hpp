// Reduces runs of rows. An empty run gives 0, NaN propagates, and ties share the gradient.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/common/view.hpp"

namespace wf::kernels {

enum class SegmentMode : std::uint8_t { sum, mean, max, min };

struct SegmentReduce {
  View x;        ///< [rows, width]
  View offsets;  ///< [segments + 1], int32 or int64, never decreasing from 0 to `rows`
  SegmentMode mode = SegmentMode::sum;
};

/// Whether shapes and dtypes fit together. `y` is the result or its gradient: [segments, width].
bool segment_reduce_accepts(const SegmentReduce& op, const View& y);

/// Bad offsets make `*status` non-zero.
cudaError_t segment_reduce_forward(const SegmentReduce& op, const View& y, int* status,
                                   cudaStream_t stream);

/// Forward must have accepted `op`, and given `y`.
cudaError_t segment_reduce_backward(const SegmentReduce& op, const View& y, const View& dy,
                                    const View& dx, cudaStream_t stream);

}  // namespace wf::kernels
