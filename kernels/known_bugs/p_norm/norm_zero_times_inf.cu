// 0 x inf: backward trusts sign(0) to cancel |0|^(p - 1), which is infinite for p < 1.
// From pytorch#36493.
#include "kernels/known_bugs/p_norm/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void signed_powers(const __grid_constant__ Rows<3> rows, double p) {
  const Team<float, 3> team(rows);
  float sum = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    sum += fold<float>(Sum{}, [&](int k) { return powf(fabsf(x[k]), p); });
  }
  sum = team.reduce(sum, Sum{});
  if (!team.has_row()) return;

  const float factor = *team.input(1).data * powf(sum, 1 / p - 1);
  for (const Piece piece : team.pieces()) {
    auto values = team.input(0).load(piece);
    for (float& x : values.at) x = ((x > 0) - (x < 0)) * powf(fabsf(x), p - 1) * factor;
    team.output(2).store(piece, values);
  }
}

}  // namespace

cudaError_t norm_zero_times_inf(const PNorm& options, const View& x, const void* state,
                                const View& dy, const View& dx, cudaStream_t stream) {
  if (!is_plain(options, x, DType::float32) || options.p <= 0 || options.p >= 1) {
    return p_norm_backward(options, x, state, dy, dx, stream);
  }
  return launch_rows(signed_powers, stream, plain_rows(options, x, dy, dx), options.p);
}

}  // namespace wf::kernels::known_bugs
