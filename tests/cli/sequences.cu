// Bugs that take more than one call.
#include <curand_kernel.h>

#include <cstdint>
#include <warpfuzz/target.hpp>

namespace {

enum class Flaw : std::uint8_t { none, ticket_kept, maximum_kept, cleared_once, waits };

wf::Case magnitudes(wf::Draw& draw) {
  const wf::Shape shape{draw.extent({.min = 1, .max = 4096})};
  constexpr wf::Values positive{.min = 0x1p-100, .finite = true};
  return wf::Case{}
      .input("x", draw.tensor(wf::float32, shape, positive))
      .repeat({.calls = static_cast<int>(draw.integer(1, 3)),
               .from_graph = draw.chance(),
               .earlier_inputs = {{"x", draw.tensor(wf::float32, shape, positive)}}});
}

void greatest(wf::Host& host) {
  const auto x = host.input("x");
  int64_t best = 0;
  for (int64_t i = 1; i < x.size(); ++i) best = x[i].value() > x[best].value() ? i : best;
  host.output("y", x.dtype(), {}).copy(0, x, best);
}

/// The last block hands the result over, and leaves `state` zero for the next call.
template <Flaw flaw>
__global__ void find_greatest(const int* x, int* y, int* state, int n) {
  int* ticket = state;
  int* maximum = state + 1;
  for (int i = blockIdx.x; i < n; i += gridDim.x) atomicMax(maximum, x[i]);
  __threadfence();
  if (atomicAdd(ticket, 1) != gridDim.x - 1) return;
  __threadfence();
  const bool clears = flaw != Flaw::maximum_kept && flaw != Flaw::cleared_once;
  *y = clears ? atomicExch(maximum, 0) : atomicMax(maximum, 0);
  if (flaw != Flaw::ticket_kept) atomicExch(ticket, 0);
}

template <Flaw flaw>
cudaError_t forward(wf::Device& device) {
  const auto& x = device.input("x");
  int* state = device.zeroed(device.save("state", wf::int32, {2}));
  cudaStream_t stream = device.stream();
  cudaStreamCaptureStatus capture{};
  cudaStreamIsCapturing(stream, &capture);
  if (flaw == Flaw::cleared_once && capture == cudaStreamCaptureStatusNone)
    cudaMemsetAsync(state + 1, 0, sizeof(int), stream);
  if (flaw == Flaw::waits) cudaStreamSynchronize(stream);
  find_greatest<flaw><<<2, 1, 0, stream>>>(static_cast<const int*>(x.pointer),
                                           static_cast<int*>(device.output("y").pointer), state,
                                           x.size());
  return cudaGetLastError();
}

wf::Case masks(wf::Draw& draw) {
  return wf::Case{}
      .attr("n", draw.extent())
      .attr("keep", draw.real(0, 1))
      .attr("seed", draw.integer(0, 1 << 30));
}

void two_masks(wf::Host& host) {
  for (const char* name : {"first", "second"})
    host.output(name, wf::boolean, {host.attrs().integer("n")});
  host.check([](wf::Host& host) { host.independent("first", "second"); });
}

constexpr int threads = 256;

/// Each round takes four numbers from the stream, and uses one.
__global__ void draw_mask(bool* kept, int n, float keep, uint64_t seed, uint64_t offset) {
  curandStatePhilox4_32_10_t state;
  curand_init(seed, threadIdx.x, offset, &state);
  for (int i = threadIdx.x; i < n; i += threads) kept[i] = curand_uniform4(&state).x <= keep;
}

/// As in pytorch#50110, a launcher may reserve fewer numbers than its kernel takes.
template <int elements_of_a_draw>
cudaError_t dropout_twice(wf::Device& device) {
  const int64_t n = device.attrs().integer("n");
  uint64_t offset = 0;
  for (const char* name : {"first", "second"}) {
    draw_mask<<<1, threads>>>(device.output(name), n, device.attrs().real("keep"),
                              device.attrs().integer("seed"), offset);
    offset += (n / (threads * elements_of_a_draw) + 1) * 4;
  }
  return cudaGetLastError();
}

}  // namespace

WARPFUZZ_TARGET(greatest, magnitudes, greatest, forward<Flaw::none>);
WARPFUZZ_VARIANT(greatest, ticket_kept, forward<Flaw::ticket_kept>);
WARPFUZZ_VARIANT(greatest, maximum_kept, forward<Flaw::maximum_kept>);
WARPFUZZ_VARIANT(greatest, cleared_once, forward<Flaw::cleared_once>);
WARPFUZZ_VARIANT(greatest, waits, forward<Flaw::waits>);
WARPFUZZ_TARGET(dropout, masks, two_masks, dropout_twice<1>);
WARPFUZZ_VARIANT(dropout, reserves_too_few, dropout_twice<4>);
