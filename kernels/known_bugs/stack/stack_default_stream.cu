// Wrong stream, after vllm#13632. The caller's stream is dropped, and the copy runs on the default
// one, which a non-blocking stream does not wait for.
#include "kernels/known_bugs/stack/bugs.hpp"

namespace wf::kernels::known_bugs {

cudaError_t stack_default_stream(std::span<const View> xs, std::int64_t dim, const View& y,
                                 cudaStream_t) {
  return stack_forward(xs, dim, y, cudaStreamLegacy);
}

}  // namespace wf::kernels::known_bugs
