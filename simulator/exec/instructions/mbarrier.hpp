// What cp.async needs of mbarriers.
#pragma once

#include "simulator/exec/decoder.hpp"

namespace wf::sim {

/// Decodes cp.async.mbarrier.arrive, whose first three modifiers have been taken.
void decode_copy_arrival(Decoder& d);

}  // namespace wf::sim
