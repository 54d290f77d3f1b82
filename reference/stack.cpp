#include <fmt/core.h>

#include <vector>

#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {

void stack(Host& host) {
  const std::int64_t dim = host.attrs().integer("dim", 0);
  const std::vector<Input> inputs = numbered_inputs(host);
  const Input& first = inputs.front();
  const int axis = axis_of(host, dim, first.rank() + 1);
  for (const Input& x : inputs) {
    if (x.shape() != first.shape()) {
      host.reject(fmt::format("{} is {} and {} is {}", first.name(), to_string(first.shape()),
                              x.name(), to_string(x.shape())));
    }
  }

  Shape shape = first.shape();
  shape.insert(shape.begin() + axis, std::ssize(inputs));
  interleave(inputs, element_count({shape.begin(), shape.begin() + axis}),
             host.output("y", first.dtype(), shape));
}

}  // namespace wf::reference
