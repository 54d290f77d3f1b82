// What a fuzz program does for its supervisor besides fuzzing. A request is a JSON object on a line
// of standard input, whose "op" names a handler; the answer is a line of standard output.
#pragma once

#include <string>

#include "fuzz/io/json.hpp"
#include "fuzz/worker/worker.hpp"

namespace wf {

/// What a handler throws becomes the answer {"failure": message}, or {"unjudged_failure": message}.
using RequestHandler = Json (*)(Worker& worker, const Json& request);

/// Use as `const bool registered = register_request("name", handler);`.
bool register_request(std::string op, RequestHandler handler);

/// Answers until standard input ends, or has an empty line.
void serve(Worker& worker);

}  // namespace wf
