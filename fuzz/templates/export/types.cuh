// ---- What a launcher is given -------------------------------------------------------------------
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wf {

// clang-format off
enum class DType : std::uint8_t {
  float16, bfloat16, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64,
  boolean
};
inline constexpr DType float16 = DType::float16, bfloat16 = DType::bfloat16,
    float32 = DType::float32, float64 = DType::float64, int8 = DType::int8, int16 = DType::int16,
    int32 = DType::int32, int64 = DType::int64, uint8 = DType::uint8, uint16 = DType::uint16,
    uint32 = DType::uint32, uint64 = DType::uint64, boolean = DType::boolean;
// clang-format on

constexpr bool is_floating(DType dtype) { return dtype <= float64; }
inline std::size_t size_of(DType dtype) {
  constexpr std::size_t sizes[] = {2, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 1};
  return sizes[static_cast<int>(dtype)];
}

using Shape = std::vector<std::int64_t>;
inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}
inline Shape contiguous_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (auto axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

struct BadCase : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Attrs {
  struct Value {
    double real;
    std::int64_t integer;
    std::string text;
    std::vector<std::int64_t> integers;
  };
  using Name = std::string_view;

  bool has(Name name) const { return values.count(name) != 0; }
  bool flag(Name name) const { return integer(name) != 0; }
  std::int64_t integer(Name name) const { return values.at(name).integer; }
  double real(Name name) const { return values.at(name).real; }
  std::string text(Name name) const { return values.at(name).text; }
  std::vector<std::int64_t> integers(Name name) const { return values.at(name).integers; }
  bool flag(Name name, bool fallback) const { return has(name) ? flag(name) : fallback; }
  std::int64_t integer(Name name, std::int64_t fallback) const {
    return has(name) ? integer(name) : fallback;
  }
  double real(Name name, double fallback) const { return has(name) ? real(name) : fallback; }
  std::string text(Name name, Name fallback) const { return std::string(word(name, {fallback})); }
  Name word(Name name, std::initializer_list<Name> words) const {
    return has(name) ? Name(values.at(name).text) : *words.begin();
  }

  std::map<Name, Value> values;
};

struct DeviceTensor {
  template <class T = void>
  T* data() const {
    return static_cast<T*>(pointer);
  }
  template <class T>
  operator T*() const {
    return data<T>();
  }
  int rank() const { return static_cast<int>(shape.size()); }
  std::int64_t size() const { return element_count(shape); }
  std::int64_t extent(int axis) const { return shape.at(axis < 0 ? axis + rank() : axis); }
  std::int64_t stride(int axis) const { return strides.at(axis < 0 ? axis + rank() : axis); }

  std::string name;
  void* pointer = nullptr;
  DType dtype = float32;
  Shape shape;
  Shape strides;
};

class Device;
using Launch = cudaError_t (*)(Device&);

}  // namespace wf
