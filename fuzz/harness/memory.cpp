#include "fuzz/harness/memory.hpp"

#include <fmt/core.h>

#include "fuzz/draw/size_class.hpp"
#include "fuzz/finding/unjudged.hpp"

namespace wf {

DeviceMemory::DeviceMemory(sim::Simulator* checker) : checker_(checker) {
  for (cudaStream_t* stream : {&staging_, &launch_}) {
    const cudaError_t error = cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
    if (error != cudaSuccess) throw Unjudged(fmt::format("no GPU: {}", cudaGetErrorString(error)));
  }
}

DeviceMemory::~DeviceMemory() {
  release();
  cudaStreamDestroy(staging_);
  cudaStreamDestroy(launch_);
}

std::byte* DeviceMemory::allocate(std::size_t bytes, std::string_view name) {
  void* pointer = nullptr;
  if (cudaMalloc(&pointer, bytes) == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Discarded(fmt::format("the device has no room for the {} bytes of {}", bytes, name));
  }
  allocations_.push_back(pointer);
  if (checker_ != nullptr && pointer != nullptr) checker_->name(pointer, name);
  return static_cast<std::byte*>(pointer);
}

void DeviceMemory::release() {
  for (void* pointer : allocations_) cudaFree(pointer);
  allocations_.clear();
}

}  // namespace wf
