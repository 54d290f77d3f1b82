// pytorch#7389. The start of each bag is flagged, and a prefix sum of the flags gives each position
// its bag. Equal offsets set one flag between them, so later rows land in an earlier bag.
#include "kernels/known_bugs/embedding_bag/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

/// Moves each bag's result to the bag that the flags give its rows.
__global__ void place_by_flags(Plain pass, int* status) {
  const std::int64_t column = thread_index();
  if (column >= pass.width) return;
  const OpenSegments& segments = pass.bags.segments;

  std::int64_t flags = 0;
  for (std::int64_t bag = 0; bag < segments.count; ++bag) {
    const Range range = segments.checked(bag, status);
    if (range.begin == range.end) continue;
    const float result = pass.to.at(bag, column);
    pass.to.at(bag, column) = 0;
    pass.to.at(flags++, column) = result;
  }
}

}  // namespace

cudaError_t bag_equal_offsets(const EmbeddingBag& op, const View& y, std::int64_t* record,
                              int* status, cudaStream_t stream) {
  const cudaError_t error = embedding_bag_forward(op, y, record, status, stream);
  if (error != cudaSuccess || !is_plain(op, y, op.mode)) return error;
  return launch_each(place_by_flags, y.shape[1], stream, Plain(op, op.weight, y), status);
}

}  // namespace wf::kernels::known_bugs
