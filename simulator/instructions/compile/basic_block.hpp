// Compiles one basic block.
//
// A run of primitives becomes vector code. Between runs, all of a warp's state is in memory: there
// the code calls the other ops' handlers, and there it can be entered and left.
#pragma once

#include "simulator/engine/compiled_code.hpp"

namespace wf::sim {

/// The program's `Compile`.
CompiledBlock compile_basic_block(std::span<std::byte> memory, Workspace& workspace,
                                  const Warp& warp, std::span<const Op> ops, bool is_masked);

}  // namespace wf::sim
