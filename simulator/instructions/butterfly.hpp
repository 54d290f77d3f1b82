// Recognizes the result of a butterfly reduction.
//
// Each step adds a lane's value to its partner's, so all end with the same sum. But a step that is
// fused with a multiplication rounds only one of the two, and the sums then differ in their last
// bits. The steps of an argmax select, and partners select differently if one has a NaN. Triton
// lets all lanes store their result to one word.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simulator/ptx/module.hpp"

namespace wf::sim {

bool has_butterfly(const ptx::Body& body);

/// `Access::butterfly` for the `value` that an instruction of `body` stores.
std::uint8_t butterfly_of(const ptx::Body& body, std::size_t instruction,
                          const ptx::Operand& value);

}  // namespace wf::sim
