// pytorch#7389. The start of each bag is flagged, and a prefix sum of the flags gives each position
// its bag. Equal offsets set one flag between them, so later rows land in an earlier bag.
#include "kernels/known_bugs/embedding_bag/plain.cuh"

namespace wf::kernels {
namespace {

__global__ void sum_by_flags(Plain pass, int* status) {
  const std::int64_t column = thread_index();
  if (column >= pass.width) return;
  const Segments& segments = pass.bags.segments;
  segments.check_ends(status);

  std::int64_t bag = -1;
  for (std::int64_t segment = 0; segment < segments.count; ++segment) {
    pass.to.at(segment, column) = 0;
    const Range range = segments.checked(segment, status);
    for (std::int64_t position = range.begin; position < range.end; ++position) {
      bag += position == range.begin;
      const std::int64_t row = pass.bags.checked_row(position, status);
      if (row != Bags::none) pass.to.at(bag, column) += pass.from.at(row, column);
    }
  }
}

}  // namespace

cudaError_t bag_equal_offsets(const EmbeddingBag& op, const View& y, std::int64_t* record,
                              int* status, cudaStream_t stream) {
  if (!is_plain(op, y, BagMode::sum)) return embedding_bag_forward(op, y, record, status, stream);
  return launch_each(sum_by_flags, y.shape[1], stream, Plain(op, op.weight, y), status);
}

}  // namespace wf::kernels
