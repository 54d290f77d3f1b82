#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {

void layer_norm(Host& host) {
  const Real eps = host.attrs().real("eps", 1e-5);
  const Input x = floating_input(host, "x");
  const std::int64_t width = x.extent(-1);
  const Input weight = matching_input(host, "weight", x, {width});
  const Input bias = matching_input(host, "bias", x, {width});
  const Output y = host.output("y", x.dtype(), x.shape());

  for (std::int64_t row = 0; row < x.size(); row += width) {
    Real sum;
    for (std::int64_t i = 0; i < width; ++i) sum += x[row + i];
    const Real mean = sum / width;

    Real squares;
    for (std::int64_t i = 0; i < width; ++i) {
      const Real centred = y[row + i] = x[row + i] - mean;
      squares += centred * centred;
    }
    const Real scale = rsqrt(squares / width + eps);
    for (std::int64_t i = 0; i < width; ++i) y[row + i] = y[row + i] * scale * weight[i] + bias[i];
  }
}

}  // namespace wf::reference
