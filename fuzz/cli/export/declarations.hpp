// Tells the launcher's side of a target's source from the generator's and the reference's.
#pragma once

#include <string>
#include <string_view>

namespace wf::cli {

/// `source` with blank lines in place of each declaration, at namespace scope, that names a type of
/// the generator or the reference or that registers a launcher. Directives stay. The registration
/// of `target` and `variant` becomes a call of `wf::repro::choose`, and sets `registered`.
std::string launcher_side(std::string_view source, std::string_view target,
                          std::string_view variant, bool& registered);

}  // namespace wf::cli
