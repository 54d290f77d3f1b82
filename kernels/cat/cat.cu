// cat copies each input to its part of y, and backward copies the parts of dy back.
#include "kernels/cat.hpp"

#include <algorithm>

#include "kernels/cat/copy_batch.hpp"

namespace wf::kernels {
namespace {

bool is_skipped(const View& part) { return part.rank == 1 && part.shape[0] == 0; }

/// Whether the parts, side by side along `axis`, make up `whole`.
bool parts_fit(std::span<const View> parts, int axis, const View& whole) {
  View slice = whole;
  std::int64_t total = 0;
  for (const View& part : parts) {
    if (is_skipped(part)) continue;
    slice.shape[axis] = part.shape[axis];
    if (!alike(part, slice)) return false;
    total += part.shape[axis];
  }
  return total == whole.shape[axis];
}

enum class Direction : std::uint8_t { join, cut };

cudaError_t copy_parts(std::span<const View> parts, std::int64_t dim, const View& whole,
                       Direction direction, cudaStream_t stream) {
  if (parts.empty()) return cudaErrorInvalidValue;
  if (std::ranges::all_of(parts, is_skipped)) {
    return is_skipped(whole) ? cudaSuccess : cudaErrorInvalidValue;
  }
  const auto axis = axis_of(dim, whole.rank);
  if (!axis || !parts_fit(parts, *axis, whole)) return cudaErrorInvalidValue;

  CopyBatch batch(stream);
  std::int64_t start = 0;
  for (const View& part : parts) {
    if (part.size() == 0) continue;
    View slice = whole;
    slice.data = whole.as<char>() + start * whole.strides[*axis] * size_of(whole.dtype);
    slice.shape[*axis] = part.shape[*axis];
    direction == Direction::join ? batch.add(slice, part) : batch.add(part, slice);
    start += part.shape[*axis];
  }
  return batch.finish();
}

}  // namespace

cudaError_t cat_forward(std::span<const View> xs, std::int64_t dim, const View& y,
                        cudaStream_t stream) {
  return copy_parts(xs, dim, y, Direction::join, stream);
}

cudaError_t cat_backward(std::span<const View> dxs, std::int64_t dim, const View& dy,
                         cudaStream_t stream) {
  return copy_parts(dxs, dim, dy, Direction::cut, stream);
}

}  // namespace wf::kernels
