// y = 2x, and variants that go wrong in host code or in what they leave behind.
#include <cstdlib>
#include <stdexcept>

#include "warpfuzz/target.hpp"

namespace {

__global__ void twice(const float* x, float* y, long count, int step, float add_to_old) {
  const long i = (blockIdx.x * blockDim.x + threadIdx.x) * static_cast<long>(step);
  if (i < count) y[i] = add_to_old != 0 ? y[i] + 2 * x[i] : 2 * x[i];
}

cudaError_t launch(const float* x, float* y, long count, int step = 1, float add_to_old = 0) {
  if (count > 0) twice<<<(count + 31) / 32, 32>>>(x, y, count, step, add_to_old);
  return cudaGetLastError();
}

wf::Case generate(wf::Draw& draw) {
  draw.within({.alignment = 1});
  return wf::Case{}.input("x", draw.tensor(wf::float32, {draw.extent({.max = 40})}));
}

void reference(wf::Host& host) {
  const auto x = host.input("x");
  if (host.attrs().flag("crash_the_reference", false)) std::abort();
  const auto y = host.output("y", x.dtype(), x.shape());
  for (long i = 0; i < x.size(); ++i) y[i] = 2 * x[i];
}

long size(wf::Device& device) { return device.input("x").size(); }

cudaError_t forward(wf::Device& device) {
  return launch(device.input("x"), device.output("y"), size(device));
}

cudaError_t crashes(wf::Device& device) {
  if (size(device) >= 3) std::abort();
  return forward(device);
}

cudaError_t spins(wf::Device& device) {
  for (volatile bool stuck = size(device) >= 3; stuck;) {
  }
  return forward(device);
}

cudaError_t throws(wf::Device& device) {
  if (size(device) >= 3) throw std::runtime_error("too wide");
  return forward(device);
}

/// As launchers with a CHECK macro do.
cudaError_t exits_on_fault(wf::Device& device) {
  launch(device.input("x"), device.output("y"), size(device) + (size(device) >= 3 ? 1 : 0));
  if (cudaDeviceSynchronize() != cudaSuccess) std::exit(1);
  return cudaSuccess;
}

cudaError_t skips(wf::Device& device) {
  return launch(device.input("x"), device.output("y"), size(device), 2);
}

cudaError_t accumulates(wf::Device& device) {
  return launch(device.input("x"), device.output("y"), size(device), 1, 1);
}

cudaError_t accumulates_into_zeros(wf::Device& device) {
  return launch(device.input("x"), device.zeroed(device.output("y")), size(device), 1, 1);
}

cudaError_t overwrites_input(wf::Device& device) {
  forward(device);
  return launch(device.input("x"), device.input("x"), size(device));
}

cudaError_t three_bugs(wf::Device& device) {
  return size(device) == 1   ? cudaErrorInvalidValue
         : size(device) == 2 ? skips(device)
                             : crashes(device);
}

}  // namespace

WARPFUZZ_TARGET(trouble, generate, reference, forward);
WARPFUZZ_VARIANT(trouble, crashes, crashes);
WARPFUZZ_VARIANT(trouble, spins, spins);
WARPFUZZ_VARIANT(trouble, throws, throws);
WARPFUZZ_VARIANT(trouble, exits_on_fault, exits_on_fault);
WARPFUZZ_VARIANT(trouble, skips, skips);
WARPFUZZ_VARIANT(trouble, accumulates, accumulates);
WARPFUZZ_VARIANT(trouble, accumulates_into_zeros, accumulates_into_zeros);
WARPFUZZ_VARIANT(trouble, overwrites_input, overwrites_input);
WARPFUZZ_VARIANT(trouble, three_bugs, three_bugs);
WARPFUZZ_VARIANT(trouble, never_found, forward).expects(wf::Kind::race);
