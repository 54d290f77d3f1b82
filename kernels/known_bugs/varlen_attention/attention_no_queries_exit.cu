// Empty segment, after flash-attention#2562. dk is built in scratch memory, and the epilogue that
// stores it leaves early for a sequence without queries, whose keys need a gradient of zero.
#include "kernels/common/segments.cuh"
#include "kernels/known_bugs/each.cuh"
#include "kernels/known_bugs/varlen_attention/bugs.hpp"

namespace wf::kernels::known_bugs {
namespace {

__global__ void store_key_gradient(Segments queries, Segments keys, const float* scratch, float* dk,
                                   const __grid_constant__ Axes<1> axes) {
  const std::int64_t key = thread_element(axes.count / keys.items).row;
  if (key >= keys.items || queries[keys.holding(key)].size() == 0) return;
  dk[axes.offsets(thread_index())[0]] = scratch[thread_index()];
}

}  // namespace

cudaError_t attention_no_queries_exit(const VarlenAttention& op, const View& dy,
                                      const void* statistics, const AttentionGradients& grads,
                                      void* workspace, cudaStream_t stream) {
  const View& dk = grads.k;
  if (dk.dtype != DType::float32 || dk.size() == 0) {
    return varlen_attention_backward(op, dy, statistics, grads, workspace, stream);
  }
  View scratch{nullptr,
               dk.dtype,
               3,
               {dk.shape[0], dk.shape[1], dk.shape[2]},
               {dk.shape[1] * dk.shape[2], dk.shape[2], 1}};
  cudaError_t error = cudaMallocAsync(&scratch.data, dk.size() * sizeof(float), stream);
  if (error != cudaSuccess) return error;

  error =
      varlen_attention_backward(op, dy, statistics, {grads.q, scratch, grads.v}, workspace, stream);
  if (error == cudaSuccess) {
    error = launch_each(store_key_gradient, dk.size(), stream, segments_of(op.q_offsets, op.q),
                        segments_of(op.k_offsets, op.k), scratch.as<float>(), dk.as<float>(),
                        collapse({dk}));
  }
  cudaFreeAsync(scratch.data, stream);
  return error;
}

}  // namespace wf::kernels::known_bugs
