// Bad index, after tensorflow#58469. An index out of range is passed over, where it must be
// refused.
#include "kernels/known_bugs/embedding_bag/plain.cuh"

namespace wf::kernels::known_bugs {
namespace {

__global__ void sum_forgiving(Plain pass, int* status) {
  const Bags& bags = pass.bags;
  const auto [bag, column] = thread_element(pass.width);
  if (bag >= bags.segments.count) return;
  bags.segments.check_ends(status);

  float total = 0;
  for (auto [position, end] = bags.segments.checked(bag, status); position < end; ++position) {
    const std::int64_t row = bags.indices[position];
    if (row >= 0 && row < bags.rows && row != bags.padding) total += pass.from.at(row, column);
  }
  pass.to.at(bag, column) = total;
}

}  // namespace

cudaError_t bag_bad_index_skipped(const EmbeddingBag& op, const View& y, std::int64_t* record,
                                  int* status, cudaStream_t stream) {
  if (!is_plain(op, y, BagMode::sum)) return embedding_bag_forward(op, y, record, status, stream);
  return launch_each(sum_forgiving, y.size(), stream, Plain(op, op.weight, y), status);
}

}  // namespace wf::kernels::known_bugs
