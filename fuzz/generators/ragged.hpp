// What the generators of operators over ragged data share.
#pragma once

#include <cstdint>

#include "warpfuzz/draw.hpp"

namespace wf::generators {

/// A limit of `wanted` on an extent, raised as far as the domain's `bounds` need.
std::int64_t limit_within(const Extent& bounds, std::int64_t wanted);

/// The first `count` elements of a list.
Tensor leading(Draw& draw, const Tensor& list, std::int64_t count);

/// A list with one element changed to a value outside [0, `bound`): just outside, far outside, or
/// in range but for its high bits. An empty list stays as it is.
Tensor with_bad_index(Draw& draw, const Tensor& list, std::int64_t bound);

/// Offsets over `total` items with one of them moved, or with none at all. Most such lists are
/// invalid, and the reference says which.
Tensor with_bad_offset(Draw& draw, const Tensor& offsets, std::int64_t total);

}  // namespace wf::generators
