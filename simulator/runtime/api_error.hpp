// How the inside of a runtime call gives up. `api` turns these into what the caller sees.
#pragma once

#include <driver_types.h>

#include <stdexcept>

namespace wf::sim {

/// The call returns `code`.
struct ApiError {
  cudaError_t code;
};

/// The call is valid CUDA, and asks for something that is not modelled.
class NotModelled : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw ApiError{otherwise};
}

/// What a pointer argument points to. Null is an invalid value.
template <class T>
T& required(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// There is one device.
inline void require_device(int device) { require(device == 0, cudaErrorInvalidDevice); }

}  // namespace wf::sim
