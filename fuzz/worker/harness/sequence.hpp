// Runs the calls of a case that has several.
#pragma once

#include "fuzz/worker/harness/staged_case.hpp"
#include "warpfuzz/target.hpp"

namespace wf {

/// Stands for one call of `forward`. It stops at the first error, and leaves the last call running.
cudaError_t run_sequence(StagedCase& device, const Sequence& sequence, const Executor& forward);

}  // namespace wf
