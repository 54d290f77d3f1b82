// Bugs behind a comparison with a constant that no generator favours.
#include <cstdint>
#include <warpfuzz/target.hpp>

namespace {

enum class Gate : std::uint8_t { none, rows, elements, two_extents, attr, index, value };

wf::Case generate(wf::Draw& draw) {
  draw.within({.giants = false});
  const auto width = draw.extent({.min = 1});
  const auto rows = draw.extent({.min = 1});
  return wf::Case{}
      .input("x", draw.tensor(wf::float32, {rows, width}))
      .input("tokens", draw.indices(wf::int32, {rows}, 50257))
      .attr("window", draw.integer(0, 1 << 20));
}

void reference(wf::Host& host) {
  const auto x = host.input("x");
  host.output("y", x.dtype(), x.shape()).copy(0, x, 0, x.size());
  static_cast<void>(host.attrs().integer("window"));
}

template <Gate gate>
__global__ void copy(const float* x, const int* tokens, float* y, int rows, int width, int window) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows * width) return;
  const float value = x[i];
  if (gate == Gate::two_extents && rows == 59 && width == 1280) return;
  if (gate == Gate::attr && window == 131072) return;
  if (gate == Gate::index && tokens[i / width] == 32000) return;
  if (gate == Gate::value && !(fabsf(value) < 88.5F) && !(fabsf(value) > 88.5F) && value == value)
    return;
  y[i] = value;
}

template <Gate gate>
cudaError_t forward(wf::Device& device) {
  const auto& x = device.input("x");
  const int64_t rows = x.extent(0);
  if (gate == Gate::rows && rows == 11008) return cudaSuccess;
  if (gate == Gate::elements && x.size() == 14336) return cudaSuccess;
  copy<gate><<<(x.size() + 255) / 256, 256>>>(x, device.input("tokens"), device.output("y"), rows,
                                              x.extent(1), device.attrs().integer("window"));
  return cudaGetLastError();
}

constexpr wf::Kind unwritten = wf::Kind::unwritten_output;

}  // namespace

WARPFUZZ_TARGET(gated, generate, reference, forward<Gate::none>);
WARPFUZZ_VARIANT(gated, launcher_rows, forward<Gate::rows>).expects(unwritten);
WARPFUZZ_VARIANT(gated, launcher_elements, forward<Gate::elements>).expects(unwritten);
WARPFUZZ_VARIANT(gated, kernel_two_extents, forward<Gate::two_extents>).expects(unwritten);
WARPFUZZ_VARIANT(gated, kernel_attr, forward<Gate::attr>).expects(unwritten);
WARPFUZZ_VARIANT(gated, kernel_index, forward<Gate::index>).expects(unwritten);
WARPFUZZ_VARIANT(gated, kernel_value, forward<Gate::value>).expects(unwritten);
