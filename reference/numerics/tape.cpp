#include "reference/numerics/tape.hpp"

#include <fmt/core.h>

#include <cstring>

#include "warpfuzz/attrs.hpp"

namespace wf::numerics {
namespace {

constexpr std::size_t max_steps = std::size_t{1} << 25;

[[gnu::always_inline]] inline void accumulate(const Arithmetic& arithmetic, Sum& adjoint,
                                              Ball term) {
  if (adjoint.terms != 0) return arithmetic.add(adjoint, as_term(term));
  adjoint.value = term.value;
  adjoint.error = term.error;
  adjoint.terms = 1;
}

[[gnu::always_inline]] inline void pass_back(const Arithmetic& arithmetic, Tape::Gradient from,
                                             Ball slope, Sum& to) {
  Ball term;
  if (std::abs(slope.value) == 1 && slope.exact()) {
    term = {from.ball.value * slope.value, from.ball.error};
  } else if (from.ball.zero() || slope.zero()) {
    from.may_be_nan |= !from.ball.finite() || !arithmetic.operand(slope).finite();
  } else {
    term = arithmetic.times(from.ball, arithmetic.operand(slope));
  }
  accumulate(arithmetic, to, term);
  to.node |= static_cast<Node>(from.may_be_nan);
}

}  // namespace

void Tape::reset(std::int64_t inputs) {
  first_step_ = static_cast<Node>(inputs + 1);
  count_ = 0;
}

void Tape::grow() {
  if (steps_.size() >= max_steps) {
    throw BadCase(fmt::format(
        "the reference takes more than {} steps, too many to derive gradients from", max_steps));
  }
  steps_.resize(std::max<std::size_t>(2 * steps_.size(), 1024));
  capacity_ = steps_.size();
}

void Tape::clear_gradients() {
  const std::size_t nodes = first_step_ + count_;
  if (adjoints_.size() < nodes) adjoints_.resize(nodes);
  std::memset(static_cast<void*>(adjoints_.data()), 0, nodes * sizeof(Sum));
}

void Tape::seed(const Arithmetic& arithmetic, Node node, Ball gradient) {
  if (node != 0) accumulate(arithmetic, adjoints_.at(node), gradient);
}

void Tape::propagate(const Arithmetic& arithmetic) {
  const Step* const steps = steps_.data();
  Sum* const adjoints = adjoints_.data();
  for (Node i = count_; i-- > 0;) {
    const Sum& adjoint = adjoints[first_step_ + i];
    if (adjoint.terms == 0) continue;
    const Gradient from{arithmetic.operand(arithmetic.close(adjoint, arithmetic.sum_lane_bits)),
                        adjoint.node != 0};
    const Step& step = steps[i];
    if (step.a != 0) pass_back(arithmetic, from, step.slope_a, adjoints[step.a]);
    if (step.b != 0) pass_back(arithmetic, from, step.slope_b, adjoints[step.b]);
  }
}

}  // namespace wf::numerics
