// The bits that a device gives for each instruction form, and their text file.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

namespace wf::recorder {

struct Recording {
  std::string device;
  /// By form: one result for each of its `edge_operands` cases. A form that the device's
  /// architecture lacks is absent.
  std::map<std::string, std::vector<std::uint64_t>> results;
};

/// Runs every form on the current device of whichever CUDA runtime is linked. Throws
/// std::runtime_error for a CUDA error.
Recording record();

/// Two lines of heading, then a line for each form: its name and its results in hexadecimal, where
/// `=` repeats the result before.
void write_recording(std::ostream& out, const Recording& recording);

/// Throws std::runtime_error, with the line's number.
Recording read_recording(std::istream& in);

}  // namespace wf::recorder
