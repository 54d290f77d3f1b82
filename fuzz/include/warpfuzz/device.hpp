// A case as a launcher sees it: tensors in device memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "warpfuzz/attrs.hpp"
#include "warpfuzz/tensor.hpp"

namespace wf {

struct DeviceTensor {
  /// Throws BadCase unless `T` is void or fits the dtype.
  template <class T = void>
  [[nodiscard]] T* data() const {
    if constexpr (!std::is_void_v<T>) {
      require_element(sizeof(T), std::is_floating_point_v<T>, std::is_integral_v<T>);
    }
    return static_cast<T*>(pointer);
  }
  /// Lets a tensor be passed where a launcher takes a typed pointer.
  template <class T>
  operator T*() const {
    return data<T>();
  }

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] std::int64_t size() const { return element_count(shape); }
  /// A negative axis counts from the end. Throws BadCase if there is no such axis.
  [[nodiscard]] std::int64_t extent(int axis) const;
  [[nodiscard]] std::int64_t stride(int axis) const;

  std::string name;
  /// The first element, with the layout's offset applied. Null for an empty tensor, as in PyTorch.
  void* pointer = nullptr;
  DType dtype = float32;
  Shape shape;
  Shape strides;  ///< In elements.

 private:
  void require_element(std::size_t size, bool floating, bool integral) const;
};

/// Tensors stay valid until the case ends. A name that the case lacks is a BadCase.
class Device {
 public:
  [[nodiscard]] virtual const Attrs& attrs() const = 0;
  [[nodiscard]] virtual bool has_input(std::string_view name) const = 0;

  virtual const DeviceTensor& input(std::string_view name) = 0;
  /// Poisoned in forward, and forward's result in backward. An output that the reference did not
  /// declare, having refused the case first, is empty.
  virtual const DeviceTensor& output(std::string_view name) = 0;
  /// In backward: the incoming gradient of an output. All zeros if the case gives none.
  virtual const DeviceTensor& grad_output(std::string_view name) = 0;
  /// In backward: the poisoned tensor that receives an input's gradient.
  virtual const DeviceTensor& grad_input(std::string_view name) = 0;

  /// A poisoned contiguous tensor that forward keeps for backward. It is not judged.
  virtual const DeviceTensor& save(std::string_view name, DType dtype, const Shape& shape) = 0;
  virtual const DeviceTensor& saved(std::string_view name) = 0;
  /// Poisoned scratch memory; null for no bytes.
  virtual void* workspace(std::size_t bytes) = 0;
  /// Sets every element to zero, for a kernel that adds to its output.
  virtual const DeviceTensor& zeroed(const DeviceTensor& tensor) = 0;

  /// A non-blocking stream. Once a pass asks for it, the pass's inputs are produced and its results
  /// consumed on that stream alone, so work on any other must be ordered with it.
  virtual cudaStream_t stream() = 0;
  /// A word in device memory, 0 at first. A kernel refuses the case by making it non-zero.
  virtual int* status() = 0;

 protected:
  ~Device() = default;
};

}  // namespace wf
