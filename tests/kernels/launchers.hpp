// A fixture for calling launchers on the simulator, without the harness.
#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/common/view.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf::kernels {

using Shape = std::vector<std::int64_t>;

class Launchers : public testing::Test {
 protected:
  Launchers() {
    simulator_.configure({.profile = true});
    simulator_.begin_case(0);
  }

  ~Launchers() override {
    for (void* memory : allocations_) cudaFree(memory);
  }

  void* zeroed_bytes(std::size_t bytes) {
    void*& memory = allocations_.emplace_back();
    EXPECT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
    EXPECT_EQ(cudaMemset(memory, 0, bytes), cudaSuccess);
    return memory;
  }

  View zeros(const Shape& shape, DType dtype = DType::float32) {
    View view{.dtype = dtype, .rank = static_cast<int>(shape.size())};
    std::int64_t size = 1;
    for (int axis = view.rank - 1; axis >= 0; --axis) {
      view.shape[axis] = shape[axis];
      view.strides[axis] = size;
      size *= shape[axis];
    }
    view.data = zeroed_bytes(size * size_of(dtype));
    return view;
  }

  /// The bytes moved since the last call, over those of `passes` tensors like `x`.
  double traffic(cudaError_t launched, const View& x, int passes) {
    EXPECT_EQ(launched, cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    const std::uint64_t before = std::exchange(sectors_, sectors());
    return 32.0 * (sectors_ - before) / (passes * x.size() * size_of(x.dtype));
  }

 private:
  [[nodiscard]] std::uint64_t sectors() const {
    std::uint64_t total = 0;
    for (const sim::Traffic& kernel : simulator_.traffic()) total += kernel.sectors;
    return total;
  }

  sim::Simulator& simulator_ = *warpfuzz_simulator();
  std::uint64_t sectors_ = sectors();
  std::vector<void*> allocations_;
};

}  // namespace wf::kernels
