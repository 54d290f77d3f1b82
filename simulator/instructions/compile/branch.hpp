// Compiles the branch that ends a basic block, as dispatch.cpp would take it.
//
// Lanes part and meet again in compiled code while they make at most two paths. The dispatch loop
// takes a branch where there are more, or which the hang check wants to see.
#pragma once

#include "simulator/engine/warp.hpp"
#include "simulator/instructions/compile/assembler.hpp"

namespace wf::sim {

/// `host::passing` is set if `op` is guarded. `start` is that of its basic block.
void emit_branch(Assembler& assembler, const Warp& warp, const Op& op, bool is_masked,
                 EntryPoint start);

}  // namespace wf::sim
