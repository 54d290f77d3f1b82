// The `out-of-bounds` and `misaligned` checks.
#pragma once

#include <cstdint>

#include "simulator/memory/access.hpp"

namespace wf::sim {

/// `target` is what `address` resolves to, and does not allow the access.
void report_bad_address(Warp& warp, const Op& op, const Access& access, unsigned lane,
                        std::uint64_t address, const Target& target);

/// `target` holds the access, but `address` is not a multiple of its size.
void report_misaligned(Warp& warp, const Op& op, const Access& access, unsigned lane,
                       std::uint64_t address, const Target& target);

}  // namespace wf::sim
