// Compiles one basic block.
//
// A run of primitives becomes vector code. Between runs, all of a warp's state is in memory: there
// the code calls the other ops' handlers, and there it can be entered and left.
#pragma once

#include <span>
#include <vector>

#include "simulator/engine/jit/assembler.hpp"
#include "simulator/engine/warp.hpp"

namespace wf::sim {

/// `ops` are of the function that `warp` is running. With `is_masked`, the code keeps what idle
/// lanes have in their registers.
std::vector<EntryPoint> compile_basic_block(Assembler& assembler, const Warp& warp,
                                            std::span<const Op> ops, bool is_masked);

}  // namespace wf::sim
