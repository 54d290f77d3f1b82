// A small target for campaigns to fuzz: y = 2x, with variants that are wrong in one way each.
//
// DOUBLER_NAME renames the target and DOUBLER_MENDED mends `mendable`, which stands for an edit to
// the kernel between two nights.
#include <cstdlib>
#include <warpfuzz/target.hpp>

namespace {

constexpr int block = 32;

__global__ void twice(const float* x, float* y, int count) {
  const int i = static_cast<int>(blockIdx.x * block + threadIdx.x);
  if (i >= count) return;
  if (x[i] == 0) {
    y[i] = x[i];
  } else {
    y[i] = x[i] + x[i];
  }
}

__global__ void twice_magnitude(const float* x, float* y, int count) {
  const int i = static_cast<int>(blockIdx.x * block + threadIdx.x);
  if (i < count) y[i] = 2 * fabsf(x[i]);
}

__global__ void twice_past_the_end(const float* x, float* y, int count) {
  const int i = static_cast<int>(blockIdx.x * block + threadIdx.x);
  if (i <= count) y[i] = 2 * x[min(i, count - 1)];  // out-of-bounds
}

template <auto kernel>
cudaError_t launch(wf::Device& device) {
  const auto& x = device.input("x");
  const int count = static_cast<int>(x.size());
  if (count > 0) kernel<<<count / block + 1, block>>>(x, device.output("y"), count);
  return cudaGetLastError();
}

cudaError_t mendable(wf::Device& device) {
  return std::getenv("DOUBLER_MENDED") ? launch<twice>(device) : launch<twice_magnitude>(device);
}

cudaError_t crash(wf::Device& device) {
  if (device.input("x").size() == 3) std::abort();
  return launch<twice>(device);
}

wf::Case generate(wf::Draw& draw) {
  return wf::Case{}.input("x", draw.tensor(wf::float32, draw.shape(2, 2)));
}

void reference(wf::Host& host) {
  const auto x = host.input("x");
  const auto y = host.output("y", x.dtype(), x.shape());
  for (std::int64_t i = 0; i < x.size(); ++i) y[i] = x[i] * 2;
}

const bool registered = [] {
  const char* renamed = std::getenv("DOUBLER_NAME");
  const char* name = renamed == nullptr ? "doubler" : renamed;
  wf::register_target(name, generate, reference, launch<twice>);
  wf::register_variant(name, "mendable", mendable);
  wf::register_variant(name, "overrun", launch<twice_past_the_end>);
  wf::register_variant(name, "crash", crash);
  return true;
}();

}  // namespace
