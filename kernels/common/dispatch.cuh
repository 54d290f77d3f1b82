// From a run-time dtype to an element type, and the type that arithmetic on it uses.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <type_traits>

#include "kernels/common/view.hpp"

namespace wf::kernels {

/// Halves are computed in float32 and rounded once, when they are stored.
template <class T>
using Compute = std::conditional_t<std::is_same_v<T, double>, double, float>;

constexpr int compute_size(DType dtype) { return dtype == DType::float64 ? 8 : 4; }

/// Returns `launch(T{})`, where T is the element type of `dtype`. Refuses other than floats.
template <class Launch>
cudaError_t dispatch_floating(DType dtype, Launch launch) {
  switch (dtype) {
    case DType::float16: return launch(__half{});
    case DType::bfloat16: return launch(__nv_bfloat16{});
    case DType::float32: return launch(float{});
    case DType::float64: return launch(double{});
    default: return cudaErrorInvalidValue;
  }
}

}  // namespace wf::kernels
