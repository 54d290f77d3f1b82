#include <warpfuzz/target.hpp>

#include "row_sum.hpp"

namespace {

wf::Case generate(wf::Draw& draw) {
  return wf::Case{}.input("x", draw.tensor(wf::float32, draw.shape(2, 2)));
}

void reference(wf::Host& host) {
  const auto x = host.input("x");
  const auto y = host.output("y", x.dtype(), {x.extent(0)});
  y.fill(0);
  for (std::int64_t i = 0; i < x.size(); ++i) y[i / x.extent(1)] += x[i];
}

cudaError_t forward(wf::Device& device) {
  const auto& x = device.input("x");
  return row_sum(x, device.output("y"), x.extent(0), x.extent(1));
}

}  // namespace

WARPFUZZ_TARGET(row_sum, generate, reference, forward);
