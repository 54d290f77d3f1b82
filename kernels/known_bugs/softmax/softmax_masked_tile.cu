// Masked row: the running maximum starts at -inf, so a first tile of -inf gives exp(inf - inf).
// From flashinfer#1178.
#include "kernels/common/online_softmax.cuh"
#include "kernels/known_bugs/softmax/bugs.hpp"

namespace wf::kernels::known_bugs {
namespace {

__global__ void softmax_from_minus_inf(const __grid_constant__ Rows<2> rows) {
  const Team<float, 2> team(rows);
  Exponentials<float> row{.max = -INFINITY};
  for (const Piece piece : team.pieces()) row.add(team.input(0).load(piece, -INFINITY));
  row.reduce(team);
  for (const Piece piece : team.pieces()) {
    auto values = team.input(0).load(piece);
    for (float& x : values.at) x = expf(x - row.max) / row.sum;
    team.output(1).store(piece, values);
  }
}

}  // namespace

cudaError_t softmax_masked_tile(const Softmax& options, const View& x, const View& y, void* state,
                                cudaStream_t stream) {
  const auto axis = row_axis(options.dim, x);
  if (!axis || x.size() == 0 || x.dtype != DType::float32 || options.log) {
    return softmax_forward(options, x, y, state, stream);
  }
  return launch_rows(softmax_from_minus_inf, stream, plan_rows({x, y}, *axis));
}

}  // namespace wf::kernels::known_bugs
