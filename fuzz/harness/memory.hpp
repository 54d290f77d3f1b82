// Device memory for one case, through the CUDA runtime API alone.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <string_view>
#include <vector>

#include "warpfuzz/simulator.hpp"

namespace wf {

class DeviceMemory {
 public:
  /// `checker` is the simulator if its checks are on, and otherwise null. Throws Unjudged if there
  /// is no device.
  explicit DeviceMemory(sim::Simulator* checker);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  [[nodiscard]] sim::Simulator* checker() const { return checker_; }
  /// The bytes to keep on either side of a tensor, where nothing else would see an overrun.
  [[nodiscard]] std::size_t red_zone() const { return checker_ == nullptr ? 4096 : 0; }
  /// The harness's own. Waiting for it orders its work before all that follows, and nothing else.
  [[nodiscard]] cudaStream_t staging_stream() const { return staging_; }
  /// The one that launchers are given.
  [[nodiscard]] cudaStream_t launch_stream() const { return launch_; }

  /// Lasts until `release`. Throws Discarded if the device has no room.
  std::byte* allocate(std::size_t bytes, std::string_view name);
  void release();

 private:
  sim::Simulator* checker_;
  cudaStream_t staging_ = nullptr;
  cudaStream_t launch_ = nullptr;
  std::vector<void*> allocations_;
};

}  // namespace wf
