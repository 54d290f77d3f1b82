// Allocations, copies and symbols.
#include <array>
#include <numeric>

#include "tests/simulator/runtime/runtime_test.hpp"

namespace wf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Memory = RuntimeTest;

cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  ok(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

TEST_F(Memory, ZeroSizesSucceed) {
  void* pointer = this;
  ok(cudaMalloc(&pointer, 0));
  EXPECT_EQ(pointer, nullptr);
  ok(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  ok(cudaMemset(nullptr, 0, 0));
  ok(cudaFree(nullptr));
  ok(cudaFreeAsync(nullptr, nullptr));
  EXPECT_EQ(fault(), "");
}

TEST_F(Memory, BadCallsReturnErrorsAndAreNoFault) {
  int* data = device_ints(4);
  int word = 0;
  void* huge = nullptr;
  EXPECT_EQ(cudaMalloc(&huge, std::size_t{1} << 50), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaFree(data + 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeHost(data), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(&word, data, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset(&word, 0, 4), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset2D(data, 4, 0, 8, 2), cudaErrorInvalidPitchValue);
  EXPECT_EQ(cudaMemcpyToSymbol(static_cast<void*>(data), &word, 4), cudaErrorInvalidSymbol);
  EXPECT_EQ(fault(), "");
}

TEST_F(Memory, TransferPastAnAllocationIsOutOfBounds) {
  int* data = device_ints(4);
  std::array<int, 5> host{};
  const auto fault_of = [&](cudaError_t error) {
    EXPECT_EQ(error, cudaErrorInvalidValue);
    std::string text = fault();
    simulator.begin_case(0);
    return text;
  };
  EXPECT_THAT(fault_of(cudaMemcpy(data, host.data(), 20, cudaMemcpyHostToDevice)),
              HasSubstr("out-of-bounds: cudaMemcpy writes 20 bytes at offset 0"));
  EXPECT_THAT(fault_of(cudaMemset(data - 1, 0, 4)), HasSubstr("at offset -4"));
  EXPECT_THAT(fault_of(cudaMemset2D(data, std::size_t{1} << 63, 0, 4, 3)), HasSubstr("out-of"));
  ok(cudaFree(data));
  EXPECT_THAT(fault_of(cudaMemcpy(host.data(), data, 4, cudaMemcpyDeviceToHost)),
              HasSubstr("after it was freed"));
}

TEST_F(Memory, PitchedCopiesMoveOnlyTheirBox) {
  std::array<int, 24> host{};
  std::iota(host.begin(), host.end(), 0);
  cudaPitchedPtr volume{};
  ok(cudaMalloc3D(&volume, {8, 2, 2}));
  const cudaMemcpy3DParms box{.srcPos = {4, 1, 0},
                              .srcPtr = {host.data(), 16, 16, 3},
                              .dstPtr = volume,
                              .extent = {8, 2, 2},
                              .kind = cudaMemcpyHostToDevice};
  ok(cudaMemcpy3D(&box));
  ok(cudaMemset2D(volume.ptr, volume.pitch, 0, 4, 2));
  std::array<int, 8> packed{};
  ok(cudaMemcpy2D(packed.data(), 8, volume.ptr, volume.pitch, 8, 4, cudaMemcpyDeviceToHost));
  EXPECT_THAT(packed, ElementsAre(0, 6, 0, 10, 17, 18, 21, 22));
}

TEST_F(Memory, CopyWithinTheDeviceCarriesDefinedness) {
  int* fresh = nullptr;
  ok(cudaMalloc(&fresh, 4));
  int* data = device_ints(1);
  std::array<sim::ByteState, 4> states{};
  EXPECT_TRUE(simulator.byte_states(data, states));
  ok(cudaMemcpy(data, fresh, 4, cudaMemcpyDeviceToDevice));
  EXPECT_FALSE(simulator.byte_states(data, states));
}

TEST_F(Memory, KernelsReachHostVisibleMemory) {
  int* managed = nullptr;
  int* pinned = nullptr;
  std::array<int, 2> own{};
  ok(cudaMallocManaged(&managed, 8));
  ok(cudaMallocHost(&pinned, 8));
  ok(cudaHostRegister(own.data(), 8, cudaHostRegisterDefault));
  EXPECT_EQ(cudaHostRegister(own.data(), 4, 0), cudaErrorHostMemoryAlreadyRegistered);
  for (int* data : {managed, pinned, own.data()}) {
    launch_fill(data, 2, 7, nullptr);
    ok(cudaDeviceSynchronize());
    EXPECT_EQ(data[1], 8);
    EXPECT_EQ(type_of(data + 1), data == managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost);
  }
  ok(cudaHostUnregister(own.data()));
  EXPECT_EQ(type_of(own.data()), cudaMemoryTypeUnregistered);
  ok(cudaMemcpy(own.data(), device_ints(2), 8, cudaMemcpyDeviceToHost));
  EXPECT_THAT(own, ElementsAre(0, 0));
}

TEST_F(Memory, SymbolsAreSetByTheHostAndRestoredByReset) {
  const int value = 100;
  ok(cudaMemcpyToSymbol(table(), &value, 4, 4));
  launch_add_table();
  ok(cudaDeviceSynchronize());
  EXPECT_EQ(managed_total(), 105);

  int* data = device_ints(1);
  ok(cudaDeviceReset());
  std::array<int, 2> values{};
  ok(cudaMemcpyFromSymbol(values.data(), table(), 8));
  EXPECT_THAT(values, ElementsAre(10, 20));
  ok(cudaMemcpyFromSymbol(values.data(), &managed_total(), 4));
  EXPECT_EQ(values[0], 5);
  EXPECT_EQ(cudaFree(data), cudaErrorInvalidValue);
}

}  // namespace
}  // namespace wf::test
