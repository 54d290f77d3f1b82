// pytorch#16389. The dispatch over dtypes has no case for float16.
#include "kernels/known_bugs/cat/bugs.hpp"

namespace wf::kernels::known_bugs {

cudaError_t cat_half_missing(std::span<const View> xs, std::int64_t dim, const View& y,
                             cudaStream_t stream) {
  using enum DType;
  switch (y.dtype) {
    case bfloat16:
    case float32:
    case float64:
    case int8:
    case int16:
    case int32:
    case int64:
    case uint8:
    case uint16:
    case uint32:
    case uint64:
    case boolean: return cat_forward(xs, dim, y, stream);
    default: return cudaErrorInvalidValue;
  }
}

}  // namespace wf::kernels::known_bugs
