// What the reference wants of each result of a case, sent from a fuzz program to its supervisor.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fuzz/io/json.hpp"
#include "fuzz/judge/oracle.hpp"

namespace wf {

struct WantedResult {
  std::string name;  ///< For a gradient, that of its input.
  bool is_gradient = false;
  DType dtype = float32;
  Oracle::Bounds bounds;
};

/// The tensors, which may be big, travel as files in `folder`.
Json send_results(const std::vector<WantedResult>& results, const std::filesystem::path& folder);
std::vector<WantedResult> receive_results(const Json& json, const std::filesystem::path& folder);

}  // namespace wf
