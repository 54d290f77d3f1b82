// pytorch#11740. The mean divides by the size of the bag, which may be 0.
#include "kernels/known_bugs/embedding_bag/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void mean_unguarded(Plain pass, std::int64_t* sizes, int* status) {
  const auto [bag, column] = thread_element(pass.width);
  if (bag >= pass.bags.segments.count) return;
  pass.bags.segments.check_ends(status);
  const Range range = pass.bags.segments.checked(bag, status);

  float total = 0;
  std::int64_t size = 0;
  for (std::int64_t position = range.begin; position < range.end; ++position) {
    const std::int64_t row = pass.bags.checked_row(position, status);
    if (row == Bags::none) continue;
    total += pass.from.at(row, column);
    ++size;
  }
  if (column == 0) sizes[bag] = size;
  pass.to.at(bag, column) = total / static_cast<float>(size);
}

}  // namespace

cudaError_t bag_empty_mean(const EmbeddingBag& op, const View& y, std::int64_t* record, int* status,
                           cudaStream_t stream) {
  if (!is_plain(op, y, BagMode::mean)) return embedding_bag_forward(op, y, record, status, stream);
  return launch_each(mean_unguarded, y.size(), stream, Plain(op, op.weight, y), record, status);
}

}  // namespace wf::kernels::known_bugs
