#include <fmt/core.h>

#include <vector>

#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {

void cat(Host& host) {
  const std::int64_t dim = host.attrs().integer("dim", 0);
  std::vector<Input> inputs = numbered_inputs(host);
  const DType dtype = inputs.front().dtype();
  for (const Input& x : inputs) {
    if (x.rank() == 0) host.reject(fmt::format("{} has rank 0", x.name()));
  }
  std::erase_if(inputs, [](const Input& x) { return x.rank() == 1 && x.size() == 0; });
  if (inputs.empty()) {
    host.output("y", dtype, {0});
    return;
  }

  const Input& first = inputs.front();
  const int axis = axis_of(host, dim, first.rank());
  Shape shape = first.shape();
  std::int64_t joined = 0;
  for (const Input& x : inputs) {
    if (x.rank() == first.rank()) shape[axis] = x.extent(axis);
    if (x.shape() != shape) {
      host.reject(fmt::format("{} is {} and {} is {}: they differ off dim {}", first.name(),
                              to_string(first.shape()), x.name(), to_string(x.shape()), dim));
    }
    joined += x.extent(axis);
  }
  shape[axis] = joined;
  interleave(inputs, element_count({shape.begin(), shape.begin() + axis}),
             host.output("y", dtype, shape));
}

}  // namespace wf::reference
