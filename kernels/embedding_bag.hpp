// Sums, means or maxima of bags of rows of a table.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernels/common/view.hpp"

namespace wf::kernels {

enum class BagMode : std::uint8_t { sum, mean, max };

struct EmbeddingBag {
  View weight;                             ///< [rows, width]
  View indices;                            ///< [uses], int32 or int64
  View offsets;                            ///< [bags], or [bags + 1] with `include_last_offset`
  std::optional<View> per_sample_weights;  ///< [uses]
  BagMode mode = BagMode::mean;
  bool include_last_offset = false;
  std::optional<std::int64_t> padding_idx;  ///< A negative one counts from the end.
  bool scale_grad_by_freq = false;
};

/// The length of the record that forward keeps for backward: each bag's size under mean, and under
/// max the position in `indices` that gave each result, or -1.
std::int64_t embedding_bag_record_size(const EmbeddingBag& op);

/// y is [bags, width]. A bad index or offset makes `*status` non-zero.
cudaError_t embedding_bag_forward(const EmbeddingBag& op, const View& y, std::int64_t* record,
                                  int* status, cudaStream_t stream);

struct EmbeddingBagGradients {
  View weight;  ///< Dense: every row is written.
  std::optional<View> per_sample_weights;
};

std::size_t embedding_bag_workspace_bytes(const EmbeddingBag& op);

/// Forward must have accepted `op`. The workspace is aligned to 16 bytes. The order in which a
/// row's uses are added may differ from run to run.
cudaError_t embedding_bag_backward(const EmbeddingBag& op, const View& dy,
                                   const std::int64_t* record, const EmbeddingBagGradients& grads,
                                   void* workspace, cudaStream_t stream);

}  // namespace wf::kernels
