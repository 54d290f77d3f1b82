// What was run and how much of it was judged.
#pragma once

#include <array>
#include <cstdint>

#include "fuzz/case/edges.hpp"
#include "fuzz/io/json.hpp"
#include "fuzz/judge/oracle.hpp"

namespace wf {

/// Plain data, since it lives in a worker's mapped file.
struct Totals {
  Totals& operator+=(const Totals& other);
  [[nodiscard]] std::int64_t judged_elements() const {
    return outputs.elements - outputs.unjudged + gradients.elements - gradients.unjudged;
  }

  std::int64_t cases = 0;
  std::int64_t input_elements = 0;
  Tally outputs;
  Tally gradients;
  /// The cases in each class of `edge_names`.
  std::array<std::int64_t, edge_names.size()> edges{};
};

/// An object with `cases`, `mean_elements`, `input_elements`, `outputs`, `gradients` and `edges`.
Json to_json(const Totals& totals);
Totals totals_from_json(const Json& json);

}  // namespace wf
