// Many strided copies in one launch.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/common/view.hpp"

namespace wf::kernels {

/// Copies as a kernel argument, which saves sending a list to the device first. It fits in 4 KB.
struct CopyList {
  /// Steps are in bytes.
  struct Axis {
    std::int64_t extent;
    std::int64_t to_step;
    std::int64_t from_step;
  };

  struct Copy {
    char* to;
    const char* from;
    std::int64_t words;
    unsigned first_block;
    std::uint8_t word_bytes;
    std::uint8_t inner_axis;  ///< Its axes are `axes[inner_axis]` to `axes[outer_axis]`.
    std::uint8_t outer_axis;
  };

  static constexpr int max_copies = 48;
  static constexpr int max_axes = 2 * max_copies;

  Copy copies[max_copies];
  Axis axes[max_axes];
  int copy_count = 0;
  int axis_count = 0;
};

/// Collects copies, and launches them whenever its list is full. No two may write one place.
class CopyBatch {
 public:
  explicit CopyBatch(cudaStream_t stream) : stream_(stream) {}

  /// Both have one dtype and one shape, with at least one element.
  void add(const View& to, const View& from);
  /// Launches what is left.
  cudaError_t finish();

 private:
  struct Plan;

  void push(const Plan& plan, int word_bytes);
  void launch();

  CopyList list_;
  cudaStream_t stream_;
};

}  // namespace wf::kernels
