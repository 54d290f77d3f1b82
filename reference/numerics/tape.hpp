// Reverse-mode differentiation, with error bounds on the gradients.
#pragma once

#include <cstdint>
#include <vector>

#include "reference/numerics/ball.hpp"

namespace wf::numerics {

/// Node 0 stands for every constant. Input elements come next, and then the recorded steps.
using Node = std::uint32_t;

class Tape {
 public:
  struct Gradient {
    Ball ball;
    /// Some path to it multiplied 0 by an inf or NaN, which another formula turns into NaN.
    bool may_be_nan = false;
  };

  /// Forgets all steps, keeping their storage. Nodes 1 to `inputs` are the input elements.
  void reset(std::int64_t inputs);

  /// Records a step whose result has these slopes with respect to its operands.
  Node record(Node a, Ball slope_a, Node b = 0, Ball slope_b = {}) {
    if (count_ == capacity_) [[unlikely]] {
      grow();
    }
    steps_[count_] = {slope_a, slope_b, a, b};
    return first_step_ + count_++;
  }

  /// Call `clear_gradients`, then `seed` for each output element, then `propagate`.
  void clear_gradients();
  void seed(const Arithmetic& arithmetic, Node node, Ball gradient);
  void propagate(const Arithmetic& arithmetic);
  [[nodiscard]] Gradient gradient(const Arithmetic& arithmetic, Node input) const {
    const Sum& adjoint = adjoints_[input];
    return {arithmetic.operand(arithmetic.close(adjoint, arithmetic.gradient_lane_bits)),
            adjoint.node != 0};
  }

 private:
  struct Step {
    Ball slope_a;
    Ball slope_b;
    Node a = 0;
    Node b = 0;
  };

  void grow();

  Node first_step_ = 1;
  Node count_ = 0;
  Node capacity_ = 0;
  std::vector<Step> steps_;
  /// By node. An adjoint has no node of its own, so that field holds `may_be_nan`.
  std::vector<Sum> adjoints_;
};

}  // namespace wf::numerics
