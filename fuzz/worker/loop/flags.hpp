// A fuzz program's own flags. They start with two dashes, so libFuzzer ignores them.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "warpfuzz/simulator.hpp"

namespace wf {

struct WorkerFlags {
  /// Throws std::invalid_argument for an unknown flag that starts with --wf-.
  static WorkerFlags parse(std::span<char* const> arguments);

  std::string target;   ///< --wf-target=NAME, where the program holds several.
  std::string variant;  ///< --wf-variant=NAME
  /// --wf-simulate=DEVICE, --wf-suppress=KIND[:FILE[:LINE]], --wf-unchecked and --wf-profile.
  sim::Settings settings;
  bool device_coverage = true;  ///< Off with --wf-no-device-coverage.
  bool comparisons = true;      ///< Off with --wf-no-comparisons.

  // Given by the supervisor.
  bool bare_buffers = false;
  bool serve = false;
  bool supervised = false;  ///< Fuzz, and report on standard output.
  bool keep_going = false;
  std::filesystem::path state;
  std::filesystem::path history;
};

}  // namespace wf
