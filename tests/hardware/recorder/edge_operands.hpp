// The operands that an instruction form is recorded on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tests/hardware/recorder/forms.hpp"

namespace wf::recorder {

inline constexpr std::size_t cases_per_form = 128;

/// Values of `type` where instructions tend to go wrong, the eight most telling first.
std::vector<std::uint64_t> edge_values(std::string_view type);

/// The sources of each case, one case after another. They depend only on the form's name and types.
/// Recordings hold no operands, so any change here needs a new recording format.
std::vector<std::uint64_t> edge_operands(const Form& form);

}  // namespace wf::recorder
