// One bug on the HTML page.
#pragma once

#include <string>

#include "fuzz/campaign/record.hpp"
#include "fuzz/reports/annotated_source.hpp"

namespace wf::campaign {

/// Its message, its case with the differing elements highlighted, its source line and its replay
/// command.
std::string bug_card(const Bug& bug, const Sources& sources);

}  // namespace wf::campaign
