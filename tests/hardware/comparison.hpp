// Holds the simulator's results to a device's.
#pragma once

#include <string>
#include <vector>

#include "tests/hardware/recorder/recording.hpp"

namespace wf::recorder {

/// One line for each form of `device` that `simulator` lacks or disagrees on. Bits must be equal,
/// but where the manual calls a result approximate or unspecified.
std::vector<std::string> differences(const Recording& device, const Recording& simulator);

}  // namespace wf::recorder
