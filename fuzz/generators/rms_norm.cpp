#include "fuzz/generators/rows.hpp"
#include "warpfuzz/operators.hpp"

wf::Case wf::generators::rms_norm(Draw& draw) { return weighted_rows(draw); }
