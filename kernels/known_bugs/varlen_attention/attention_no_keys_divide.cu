// Host divide by zero, after flash-attention#2470. Causal heads run in groups whose keys and values
// fit in L2, and the size of a group divides by that of one head's keys.
#include "kernels/known_bugs/varlen_attention/bugs.hpp"

namespace wf::kernels::known_bugs {
namespace {

View heads_of(View view, std::int64_t first, std::int64_t count) {
  view.data = view.as<char>() + first * view.strides[1] * size_of(view.dtype);
  view.shape[1] = std::min(count, view.shape[1] - first);
  return view;
}

}  // namespace

cudaError_t attention_no_keys_divide(const VarlenAttention& op, const View& y, void* statistics,
                                     int* status, cudaStream_t stream) {
  if (!op.causal || y.size() == 0)
    return varlen_attention_forward(op, y, statistics, status, stream);
  constexpr std::int64_t l2_bytes = 32 << 20;
  const std::int64_t head_bytes = 2 * op.k.shape[0] * op.k.shape[2] * size_of(op.k.dtype);
  const std::int64_t count = std::max<std::int64_t>(l2_bytes / head_bytes, 1);

  for (std::int64_t first = 0; first < y.shape[1]; first += count) {
    VarlenAttention group = op;
    for (View* view : {&group.q, &group.k, &group.v}) *view = heads_of(*view, first, count);
    const cudaError_t error =
        varlen_attention_forward(group, heads_of(y, first, count), statistics, status, stream);
    if (error != cudaSuccess) return error;
    statistics = static_cast<char*>(statistics) + varlen_attention_statistics_bytes(group);
  }
  return cudaSuccess;
}

}  // namespace wf::kernels::known_bugs
