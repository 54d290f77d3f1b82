#include <algorithm>
#include <limits>

#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {
namespace {

constexpr double default_eps = 1e-12;

Lines lines_of(Host& host, const Input& x) {
  return {x.shape(), axis_of(host, host.attrs().integer("dim", 1), std::max(x.rank(), 1))};
}

Real divisor_of(const Input& x, Line line, const Real& eps) {
  Real squares;
  for (std::int64_t i = 0; i < line.length; ++i) {
    const Real value = x[line[i]];
    squares += value * value;
  }
  return clamp(sqrt(squares), eps, std::numeric_limits<double>::infinity());
}

}  // namespace

void l2_normalize(Host& host) {
  const Real eps = host.attrs().real("eps", default_eps);
  const Input x = floating_input(host, "x");
  const Output y = host.output("y", x.dtype(), x.shape());

  const Lines lines = lines_of(host, x);
  for (std::int64_t n = 0; n < lines.count(); ++n) {
    const Line line = lines[n];
    const Real divisor = divisor_of(x, line, eps);
    for (std::int64_t i = 0; i < line.length; ++i) y[line[i]] = x[line[i]] / divisor;
  }
}

void l2_normalize_backward(Host& host) {
  const Real eps = host.attrs().real("eps", default_eps);
  const Input x = host.input("x");
  const Input y = host.stored("y");
  const Input dy = host.grad_output("y");
  const Output dx = host.grad_input("x");

  const Lines lines = lines_of(host, x);
  for (std::int64_t n = 0; n < lines.count(); ++n) {
    const Line line = lines[n];
    const Real divisor = divisor_of(x, line, eps);
    Real along;
    for (std::int64_t i = 0; i < line.length; ++i) along += dy[line[i]] * y[line[i]];
    for (std::int64_t i = 0; i < line.length; ++i) {
      dx[line[i]] = (dy[line[i]] - y[line[i]] * along) / divisor;
    }
  }
}

}  // namespace wf::reference
