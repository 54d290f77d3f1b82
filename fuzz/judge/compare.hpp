// Compares a tensor with what the reference expects of it.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "fuzz/judge/oracle.hpp"
#include "reference/numerics/evaluation.hpp"

namespace wf {

/// An element passes if it is the rounding, to its dtype, of something within its allowance.
std::optional<Finding> compare_with_kernel(Kind kind, const std::string& name,
                                           std::span<const numerics::Expected> expected,
                                           const Tensor& got, Tally& tally);

/// Compares the reference's unrounded values, judged or not, with an outside oracle's. A `plain`
/// reference computes in its own precision, so it is held only to its allowances.
std::optional<Finding> compare_with_expect(const std::string& name,
                                           std::span<const numerics::Expected> expected,
                                           const Tensor& outside, bool plain);

}  // namespace wf
