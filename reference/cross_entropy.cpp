#include <fmt/core.h>

#include "reference/shared.hpp"
#include "warpfuzz/references.hpp"

namespace wf::reference {

void cross_entropy(Host& host) {
  const std::string_view reduction = host.attrs().word("reduction", {"mean", "sum", "none"});
  const std::int64_t ignore_index = host.attrs().integer("ignore_index", -100);
  const Input logits = floating_input(host, "logits", {-1, -1});
  const std::int64_t rows = logits.extent(0);
  const std::int64_t classes = logits.extent(1);
  const Input labels = index_input(host, "labels", rows);
  const Output y = host.output("y", logits.dtype(), reduction == "none" ? Shape{rows} : Shape{});

  y.fill(0);
  std::int64_t counted = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t label = labels.integer(row);
    if (label != ignore_index && (label < 0 || label >= classes)) {
      host.reject(fmt::format("labels[{}] is {}, and there are {} classes", row, label, classes));
    }
    const Line line{.first = row * classes, .length = classes};
    const Real peak = peak_of(logits, line);
    Real total;
    for (std::int64_t i = 0; i < classes; ++i) total += exp(logits[line[i]] - peak);

    Real& loss = y[reduction == "none" ? row : 0];
    if (label == ignore_index) {
      // PyTorch multiplies the row's gradient by 0, which leaves NaN where the row holds one.
      loss += with_gradient_of(0, scale_gradient(total, 0));
    } else {
      loss += log(total) - (logits[line[label]] - peak);
      ++counted;
    }
  }
  if (reduction == "mean") y[0] = counted == 0 ? with_gradient_of(y[0] / 0, y[0]) : y[0] / counted;
}

}  // namespace wf::reference
