// What the generators of cat and stack share.
#pragma once

#include <cstdint>
#include <vector>

#include "warpfuzz/draw.hpp"

namespace wf::generators {

/// Any dtype, floats more often than not.
DType joined_dtype(Draw& draw);

/// Mostly a few. Rarely it is more than one launch's arguments can describe.
std::int64_t joined_count(Draw& draw, const Shape& shape);

/// Changes `dim`, which is valid for a result of `rank`, or one of the shapes, so that they are
/// unlikely to fit together.
void spoil_join(Draw& draw, int rank, std::int64_t& dim, std::vector<Shape>& shapes);

/// The inputs x0, x1, ... and the attr `dim`.
Case joined_case(Draw& draw, DType dtype, std::int64_t dim, const std::vector<Shape>& shapes);

}  // namespace wf::generators
