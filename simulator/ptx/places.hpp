// Where things happen: source lines and threads, as reports name them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "simulator/ptx/module.hpp"
#include "warpfuzz/simulator.hpp"
#include "warpfuzz/source_files.hpp"

namespace wf::sim {

/// The one copy of a place, which lasts as long as the process. Line 0 of "" stands for none.
/// Any thread may call it.
const Place* intern_place(std::string_view file = {}, int line = 0);

/// As in " at scan.cu:12", or empty for no place.
std::string at(const Place& place);

/// Whether Triton compiled the line.
inline bool is_triton(const Place& place) { return place.file.ends_with(".py"); }

/// A kernel's or variable's name as its author wrote it, without parameters or enclosing function.
std::string pretty_name(std::string_view mangled);

/// A kernel or function that PTX names by a label of its .debug_str section, as `pretty_name` gives
/// it. Empty if the section has no such string.
std::string debug_name(const ptx::Module& module, const ptx::Location& location);

struct ThreadName {
  ptx::Extents block{};
  ptx::Extents thread{};

  /// As in "block 2, thread (3, 1, 0)".
  [[nodiscard]] std::string describe() const;
};

}  // namespace wf::sim
