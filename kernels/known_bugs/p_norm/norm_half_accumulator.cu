// Half accumulation: each thread keeps its sum in float16, which stalls and overflows.
// From pytorch#52719.
#include "kernels/known_bugs/p_norm/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void sum_in_half(const __grid_constant__ Rows<2> rows, bool squares) {
  const Team<__half, 2> team(rows);
  __half sum = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    for (const float value : x.at) sum += __half(squares ? value * value : fabsf(value));
  }
  const float total = team.reduce(static_cast<float>(sum), Sum{});
  if (team.leads()) *team.output(1).data = squares ? sqrtf(total) : total;
}

}  // namespace

cudaError_t norm_half_accumulator(const PNorm& options, const View& x, const View& y, void* state,
                                  cudaStream_t stream) {
  if (!is_plain(options, x, DType::float16) || (options.p != 1 && options.p != 2)) {
    return p_norm_forward(options, x, y, state, stream);
  }
  return launch_rows(sum_in_half, stream, plain_rows(options, x, y), options.p == 2);
}

}  // namespace wf::kernels::known_bugs
