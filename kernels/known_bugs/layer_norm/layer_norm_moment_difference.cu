// Cancellation: the variance is the mean of the squares less the square of the mean.
// From pytorch#40308.
#include "kernels/common/team.cuh"
#include "kernels/known_bugs/layer_norm/bugs.hpp"

namespace wf::kernels::known_bugs {
namespace {

__global__ void norm_in_one_pass(const __grid_constant__ Rows<2> rows, Row<const float> weight_row,
                                 Row<const float> bias_row, float eps) {
  const Team<float, 2> team(rows);
  float sum = 0;
  float squares = 0;
  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    sum += fold<float>(Sum{}, [&](int k) { return x[k]; });
    squares += fold<float>(Sum{}, [&](int k) { return x[k] * x[k]; });
  }
  const float mean = team.reduce(sum, Sum{}) / rows.width;
  const float variance = team.reduce(squares, Sum{}) / rows.width - mean * mean;
  const float scale = 1 / sqrtf(variance + eps);

  for (const Piece piece : team.pieces()) {
    const auto x = team.input(0).load(piece);
    const auto weight = weight_row.load<Span>(piece);
    const auto bias = bias_row.load<Span>(piece);
    const auto y = [&](int k) { return (x[k] - mean) * scale * weight[k] + bias[k]; };
    team.output(1).store(piece, tabulate<float>(y));
  }
}

}  // namespace

cudaError_t layer_norm_moment_difference(double eps, const View& x, const View& weight,
                                         const View& bias, const View& y, void* state,
                                         cudaStream_t stream) {
  if (x.dtype != DType::float32 || x.size() == 0) {
    return layer_norm_forward(eps, x, weight, bias, y, state, stream);
  }
  return launch_rows(
      norm_in_one_pass, stream, plan_rows({x, y}, x.rank - 1, {.fixed_columns = true}),
      {weight.as<float>(), weight.strides[0]}, {bias.as<float>(), bias.strides[0]}, eps);
}

}  // namespace wf::kernels::known_bugs
