#include "fuzz/worker/loop/flags.hpp"

#include <stdexcept>

#include "warpfuzz/fault_names.hpp"

namespace wf {

WorkerFlags WorkerFlags::parse(std::span<char* const> arguments) {
  WorkerFlags flags;
  for (const std::string_view argument : arguments) {
    if (!argument.starts_with("--wf-")) continue;
    const std::string_view name = argument.substr(0, argument.find('='));
    const std::string_view value = argument.substr(std::min(name.size() + 1, argument.size()));
    if (name == "--wf-target") {
      flags.target = value;
    } else if (name == "--wf-variant") {
      flags.variant = value;
    } else if (name == "--wf-simulate") {
      flags.settings.device = value;
    } else if (name == "--wf-suppress") {
      flags.settings.suppressions.push_back(sim::parse_suppression(value));
    } else if (name == "--wf-unchecked") {
      flags.settings.checks = false;
    } else if (name == "--wf-profile") {
      flags.settings.profile = true;
    } else if (name == "--wf-no-device-coverage") {
      flags.device_coverage = false;
    } else if (name == "--wf-no-comparisons") {
      flags.comparisons = false;
    } else if (name == "--wf-bare-buffers") {
      flags.bare_buffers = true;
    } else if (name == "--wf-serve") {
      flags.serve = true;
    } else if (name == "--wf-supervised") {
      flags.supervised = true;
    } else if (name == "--wf-keep-going") {
      flags.keep_going = true;
    } else if (name == "--wf-state") {
      flags.state = value;
    } else if (name == "--wf-history") {
      flags.history = value;
    } else {
      throw std::invalid_argument("unknown flag " + std::string(name));
    }
  }
  return flags;
}

}  // namespace wf
