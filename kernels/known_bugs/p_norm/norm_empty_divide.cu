// Host code counts the rows by dividing by their length, which may be 0.
// From Paddle#49966.
#include "kernels/known_bugs/p_norm/bugs.hpp"

namespace wf::kernels::known_bugs {

cudaError_t norm_empty_divide(const PNorm& options, const View& x, const View& y, void* state,
                              cudaStream_t stream) {
  if (const auto axis = options.dim ? axis_of(*options.dim, x.rank) : std::nullopt) {
    const std::int64_t rows = x.size() / x.shape[*axis];
    if (rows != y.size()) return cudaErrorInvalidValue;
  }
  return p_norm_forward(options, x, y, state, stream);
}

}  // namespace wf::kernels::known_bugs
