#include <algorithm>
#include <cmath>
#include <vector>

#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {
namespace {

Real norm_of(const std::vector<Real>& magnitudes, double p) {
  if (std::isinf(p)) return shared_extreme(magnitudes, p > 0 ? max : min);
  const Real exponent = p;
  Real sum;
  for (const Real& x : magnitudes) {
    sum += p == 0 ? Real(x == 0 ? 0 : 1) : p == 1 ? x : p == 2 ? x * x : pow(x, exponent);
  }
  if (p == 0 || p == 1) return sum;
  const Real norm = p == 2 ? sqrt(sum) : pow(sum, 1 / exponent);
  const bool exactly_zero = norm.value() == 0 && norm.error() == 0;
  return exactly_zero ? Real() : norm;
}

Shape reduced(Shape shape, int axis, bool keepdim) {
  if (shape.empty()) return shape;
  shape[axis] = 1;
  if (!keepdim) shape.erase(shape.begin() + axis);
  return shape;
}

}  // namespace

void p_norm(Host& host) {
  const Attrs& attrs = host.attrs();
  const double p = attrs.real("p", 2);
  const bool whole = !attrs.has("dim");
  const bool keepdim = attrs.flag("keepdim", false);
  const bool reject_empty = attrs.word("on_empty", {"identity", "reject"}) == "reject";
  if (std::isnan(p)) throw BadCase("attr \"p\" must not be NaN");
  const Input x = floating_input(host, "x");

  const Shape shape = whole ? Shape{x.size()} : x.shape();
  const int axis = axis_of(host, attrs.integer("dim", 0), std::max(x.rank(), 1));
  const Output y = host.output(
      "y", x.dtype(), whole ? Shape(keepdim ? x.rank() : 0, 1) : reduced(shape, axis, keepdim));
  if (x.size() == 0) {
    if (reject_empty) host.reject("x is empty");
    const bool has_identity = p >= 0 && !std::isinf(p);
    if (shape[axis] == 0 && !has_identity) host.reject("this norm of an empty axis is undefined");
    y.fill(0);
  }

  const Lines lines(shape, axis);
  std::vector<Real> magnitudes;
  for (std::int64_t n = 0; n < lines.count(); ++n) {
    const Line line = lines[n];
    magnitudes.resize(line.length);
    for (std::int64_t i = 0; i < line.length; ++i) magnitudes[i] = abs(x[line[i]]);
    y[n] = norm_of(magnitudes, p);
  }
}

}  // namespace wf::reference
