#include <algorithm>

#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {
namespace {

Lines lines_of(Host& host, const Input& x) {
  return {x.shape(), axis_of(host, host.attrs().integer("dim", -1), std::max(x.rank(), 1))};
}

}  // namespace

void softmax(Host& host) {
  const bool logarithm = host.attrs().flag("log", false);
  const Input x = floating_input(host, "x");
  const Output y = host.output("y", x.dtype(), x.shape());

  const Lines lines = lines_of(host, x);
  for (std::int64_t n = 0; n < lines.count(); ++n) {
    const Line line = lines[n];
    const Real peak = peak_of(x, line);
    Real total;
    for (std::int64_t i = 0; i < line.length; ++i) {
      const Real shifted = x[line[i]] - peak;
      const Real weight = exp(shifted);
      y[line[i]] = logarithm ? shifted : weight;
      total += weight;
    }
    const Real normalizer = logarithm ? log(total) : total;
    for (std::int64_t i = 0; i < line.length; ++i) {
      Real& result = y[line[i]];
      result = logarithm ? result - normalizer : result / normalizer;
    }
  }
}

void softmax_backward(Host& host) {
  const bool logarithm = host.attrs().flag("log", false);
  const Input y = host.stored("y");
  const Input dy = host.grad_output("y");
  const Output dx = host.grad_input("x");

  const Lines lines = lines_of(host, y);
  for (std::int64_t n = 0; n < lines.count(); ++n) {
    const Line line = lines[n];
    Real total;
    for (std::int64_t i = 0; i < line.length; ++i) {
      total += logarithm ? dy[line[i]] : dy[line[i]] * y[line[i]];
    }
    for (std::int64_t i = 0; i < line.length; ++i) {
      const std::int64_t at = line[i];
      dx[at] = logarithm ? dy[at] - exp(y[at]) * total : y[at] * (dy[at] - total);
    }
  }
}

}  // namespace wf::reference
