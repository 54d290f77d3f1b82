// A case as a reference sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "warpfuzz/attrs.hpp"
#include "warpfuzz/real.hpp"
#include "warpfuzz/tensor.hpp"

namespace wf {

struct HostStorage;

/// A handle, cheap to copy and valid until the case ends. Elements are indexed in logical row-major
/// order, whatever their layout on the device. An index out of range is a BadCase.
class HostTensor {
 public:
  explicit HostTensor(HostStorage& storage) : storage_(&storage) {}

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] int rank() const;
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const;
  /// A negative axis counts from the end.
  [[nodiscard]] std::int64_t extent(int axis) const;
  /// The flat index of the element with these coordinates.
  [[nodiscard]] std::int64_t index(std::initializer_list<std::int64_t> coordinates) const;

  /// The elements as a contiguous array of `T`, whatever the dtype, for an existing CPU function.
  /// An output's array starts as zeros, and what is left in it is judged by `Host::tolerance`.
  template <class T = float>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(array(dtype_of<std::remove_const_t<T>>()));
  }

 protected:
  friend class Output;
  HostStorage* storage_;

 private:
  template <class T>
  static constexpr DType dtype_of() {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "use float, double or an integer");
    if constexpr (std::is_same_v<T, bool>) {
      return boolean;
    } else if constexpr (std::is_floating_point_v<T>) {
      return sizeof(T) == 4 ? float32 : float64;
    } else if constexpr (std::is_signed_v<T>) {
      return sizeof(T) == 1 ? int8 : sizeof(T) == 2 ? int16 : sizeof(T) == 4 ? int32 : int64;
    } else {
      return sizeof(T) == 1 ? uint8 : sizeof(T) == 2 ? uint16 : sizeof(T) == 4 ? uint32 : uint64;
    }
  }
  [[nodiscard]] void* array(DType element) const;
};

class Input : public HostTensor {
 public:
  using HostTensor::HostTensor;

  Real operator[](std::int64_t index) const;
  template <class... Coordinates>
  Real operator()(Coordinates... coordinates) const {
    return (*this)[index({static_cast<std::int64_t>(coordinates)...})];
  }
  /// An element of an integer or bool tensor.
  [[nodiscard]] std::int64_t integer(std::int64_t index) const;
};

/// Every element must be set or ignored, unless a check judges it. One that is only added to starts
/// from zero.
class Output : public HostTensor {
 public:
  using HostTensor::HostTensor;

  Real& operator[](std::int64_t index) const;
  template <class... Coordinates>
  Real& operator()(Coordinates... coordinates) const {
    return (*this)[index({static_cast<std::int64_t>(coordinates)...})];
  }
  void fill(const Real& value) const;
  /// Sets an element of an integer or bool tensor.
  void set_integer(std::int64_t index, std::int64_t value) const;
  /// Moves `count` elements of the same dtype, which the kernel must reproduce bit for bit.
  /// Gradients flow through the move.
  void copy(std::int64_t index, const Input& source, std::int64_t source_index,
            std::int64_t count = 1) const;

  /// The kernel may give these `count` elements in any order. Ranges must not overlap.
  void unordered(std::int64_t index, std::int64_t count) const;
  /// These `count` elements are no part of the result: the kernel need not even store them.
  void ignore(std::int64_t index, std::int64_t count) const;
};

/// A name that the case lacks is a BadCase.
class Host {
 public:
  [[nodiscard]] virtual const Attrs& attrs() const = 0;
  [[nodiscard]] virtual bool has_input(std::string_view name) const = 0;
  virtual Input input(std::string_view name) = 0;
  /// Declare outputs before checking values: a kernel needs them in order to refuse the case.
  virtual Output output(std::string_view name, DType dtype, const Shape& shape) = 0;
  /// Ends the reference: the case breaks the operator's contract, and the launcher must refuse it.
  [[noreturn]] void reject(std::string why);

  // What the kernel's arithmetic is like. Declare it before computing anything.

  /// The precision of intermediate results. The default is float64 if every floating input is, and
  /// otherwise float32.
  virtual void compute_in(DType dtype) = 0;
  /// Promises that each sum is split over at least `lanes` accumulators that are joined in a tree,
  /// which tightens the bound on long rows. The default, 1, allows any order.
  virtual void sum_lanes(int lanes) = 0;
  /// The same promise for the last sums of backward, those into an input's gradient.
  virtual void gradient_lanes(int lanes) = 0;
  /// Subnormal inputs may count as zero, as under nvcc's -ftz=true.
  virtual void flush_to_zero() = 0;
  /// Functions are as accurate as __expf, __logf and the rest, as under nvcc's --use_fast_math.
  virtual void fast_math() = 0;
  /// Judges results whose intermediates overflow: the kernel must scale to avoid that.
  virtual void strict() = 0;
  /// Passes whatever is within atol + rtol * |reference|. A reference that uses `data()` has no
  /// other bound, and defaults to PyTorch's tolerances for each result's dtype.
  virtual void tolerance(double rtol, double atol) = 0;

  /// Adds a backward reference, which runs after this one has returned: capture by value.
  ///
  /// Written over `Real`, it describes a kernel that reads its rounded outputs, and the larger of
  /// its bound and the derived one holds. Written through `data()`, it gives the gradients.
  virtual void backward(std::function<void(Host&)> reference) = 0;
  /// In backward: an output, rounded to its dtype.
  virtual Input stored(std::string_view output) = 0;
  /// In backward: the incoming gradient of an output.
  virtual Input grad_output(std::string_view output) = 0;
  /// In backward: the gradient of an input. It starts as zeros.
  virtual Output grad_input(std::string_view input) = 0;

  /// Adds a check, for a case with several right answers. It runs after this reference has returned
  /// and the kernel's forward has run: capture by value.
  ///
  /// It reads the kernel's outputs with `result`, and calls `fail` if they are wrong. It may also
  /// set elements of outputs from what it has read, and those are judged as usual.
  virtual void check(std::function<void(Host&)> check) = 0;
  /// In a check: an output as the kernel gave it. Its elements that nothing sets count as judged.
  virtual Input result(std::string_view output) = 0;
  /// Ends a check: the kernel is wrong. Failures that agree up to their first digit are one bug.
  [[noreturn]] void fail(std::string why);
  /// In a check: the elements of two outputs are independent random draws, such as the masks of two
  /// calls. It fails if they have a stretch in common, at any offset, that chance would give less
  /// than once in 2^40 cases.
  void independent(std::string_view output, std::string_view other);

 protected:
  ~Host() = default;
};

}  // namespace wf
