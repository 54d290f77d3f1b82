#include <algorithm>
#include <vector>

#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {
namespace {

Real reduce(const std::vector<Real>& values, std::string_view mode) {
  if (values.empty()) return 0;
  if (mode == "max") return shared_extreme(values, max);
  if (mode == "min") return shared_extreme(values, min);
  Real sum;
  for (const Real& value : values) sum += value;
  return mode == "mean" ? sum / std::ssize(values) : sum;
}

}  // namespace

void segment_reduce(Host& host) {
  const std::string_view mode = host.attrs().word("mode", {"sum", "mean", "max", "min"});
  const Input x = floating_input(host, "x", {-1, -1});
  const Input offsets = index_input(host, "offsets");
  const std::int64_t segments = std::max<std::int64_t>(offsets.size() - 1, 0);
  const std::int64_t width = x.extent(1);
  const Output y = host.output("y", x.dtype(), {segments, width});
  check_offsets(host, offsets, x.extent(0));

  std::vector<Real> values;
  for (std::int64_t s = 0; s < segments; ++s) {
    const std::int64_t begin = offsets.integer(s);
    const std::int64_t end = offsets.integer(s + 1);
    for (std::int64_t d = 0; d < width; ++d) {
      values.clear();
      for (std::int64_t row = begin; row < end; ++row) values.push_back(x(row, d));
      y(s, d) = reduce(values, mode);
    }
  }
}

}  // namespace wf::reference
