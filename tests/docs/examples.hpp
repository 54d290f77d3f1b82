// The targets that extract.py takes from the manual and the templates.
#pragma once

#include <string>
#include <vector>

namespace wf {

struct Example {
  std::string target;
  std::string kind;  ///< Of the finding that a broken twin must give. Empty for a correct one.
};

std::vector<Example> examples();

}  // namespace wf
