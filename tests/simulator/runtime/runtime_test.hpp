#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/simulator/runtime/kernels.hpp"
#include "warpfuzz/fault_names.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf::test {

inline void ok(cudaError_t error) { EXPECT_STREQ(cudaGetErrorName(error), "cudaSuccess"); }

/// Starts each test on a fresh default device.
class RuntimeTest : public testing::Test {
 protected:
  RuntimeTest() {
    simulator.configure({});
    ok(cudaDeviceReset());
    simulator.begin_case(0);
  }

  /// As in "race: ...", or empty.
  [[nodiscard]] std::string fault() const {
    const auto& fault = simulator.fault();
    if (!fault) return "";
    return std::string(sim::fault_names[static_cast<int>(fault->kind)]) + ": " + fault->message;
  }

  /// Zeroed, with nothing pending.
  static int* device_ints(int count) {
    int* data = nullptr;
    ok(cudaMalloc(&data, count * sizeof(int)));
    ok(cudaMemset(data, 0, count * sizeof(int)));
    ok(cudaDeviceSynchronize());
    return data;
  }

  static std::vector<int> read(const int* data, int count) {
    std::vector<int> values(count);
    ok(cudaMemcpy(values.data(), data, count * sizeof(int), cudaMemcpyDefault));
    return values;
  }

  sim::Simulator& simulator = *warpfuzz_simulator();
};

}  // namespace wf::test
