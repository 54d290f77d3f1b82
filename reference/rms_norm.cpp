#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {

void rms_norm(Host& host) {
  const Input x = floating_input(host, "x");
  const Real eps = host.attrs().real("eps", x.dtype() == float64 ? 0x1p-52 : 0x1p-23);
  const std::int64_t width = x.extent(-1);
  const Input weight = matching_input(host, "weight", x, {width});
  const Output y = host.output("y", x.dtype(), x.shape());

  for (std::int64_t row = 0; row < x.size(); row += width) {
    Real squares;
    for (std::int64_t i = 0; i < width; ++i) {
      const Real value = x[row + i];
      squares += value * value;
    }
    const Real scale = rsqrt(squares / width + eps);
    for (std::int64_t i = 0; i < width; ++i) y[row + i] = x[row + i] * scale * weight[i];
  }
}

}  // namespace wf::reference
