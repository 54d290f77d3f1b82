// The host's instructions for each `Primitive`.
#pragma once

#include "simulator/instructions/compile/quarter.hpp"

namespace wf::sim {

/// Of one that has a result. If it is guarded, it must count nothing.
void emit_primitive(Quarter& quarter, const Op& op);

}  // namespace wf::sim
