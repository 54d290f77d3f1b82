// A row's maximum and its sum of exponentials, in one pass.
#pragma once

#include <cfloat>

#include "kernels/common/team.cuh"

namespace wf::kernels {

/// The sum of exp(x - max). The two are kept apart, as max + log(sum) would lose the sum's digits
/// to a large maximum.
template <class T>
struct alignas(2 * sizeof(Compute<T>)) Exponentials {
  using C = Compute<T>;

  struct Greater {
    __device__ C operator()(C a, C b) const { return fmax(a, b); }
  };

  /// Outside the row, `x` must be -inf. A NaN skips the maximum and spoils the sum.
  __device__ void add(const Values<T>& x) {
    raise_max(fmax(max, fold<T>(Greater{}, [&](int k) { return x[k]; })));
    sum += fold<T>(Sum{}, [&](int k) { return exp(x[k] - max); });
  }

  /// Every thread of the block must call this.
  template <int N>
  __device__ void reduce(const Team<T, N>& team) {
    raise_max(team.reduce(max, Greater{}));
    sum = team.reduce(sum, Sum{});
  }

  __device__ void raise_max(C higher) {
    sum *= exp(max - higher);
    max = higher;
  }

  /// Finite at first, so that a run of -inf adds zeros and not exp(inf - inf).
  C max = sizeof(C) == sizeof(double) ? -DBL_MAX : -FLT_MAX;
  C sum = 0;
};

}  // namespace wf::kernels
