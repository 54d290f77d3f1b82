// Attention within each of a batch of sequences that are packed end to end.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/common/view.hpp"

namespace wf::kernels {

struct VarlenAttention {
  View q;          ///< [queries, heads, width]
  View k;          ///< [keys, heads, width]
  View v;          ///< [keys, heads, width]
  View q_offsets;  ///< [sequences + 1], int32 or int64, never decreasing from 0 to `queries`
  View k_offsets;  ///< Likewise, to `keys`
  bool causal =
      false;  ///< A sequence's last query sees all of its keys, and each before it one less.
  double scale = 1;
};

/// The size of the softmax statistics that forward keeps for backward. They are ordered by head.
std::size_t varlen_attention_statistics_bytes(const VarlenAttention& op);

/// y has the shape of q, and is zero for a query that sees no key. Bad offsets make `*status`
/// non-zero, and nothing is computed unless it is zero. `statistics` is aligned to 8 bytes.
cudaError_t varlen_attention_forward(const VarlenAttention& op, const View& y, void* statistics,
                                     int* status, cudaStream_t stream);

struct AttentionGradients {
  View q;
  View k;
  View v;
};

std::size_t varlen_attention_workspace_bytes(const VarlenAttention& op);

/// Forward must have accepted `op`. It uses no atomics, so its results are repeatable.
cudaError_t varlen_attention_backward(const VarlenAttention& op, const View& dy,
                                      const void* statistics, const AttentionGradients& grads,
                                      void* workspace, cudaStream_t stream);

}  // namespace wf::kernels
