// A range of offsets or addresses.
#pragma once

#include <algorithm>
#include <cstdint>

namespace wf::sim {

/// [begin, end).
struct Extent {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] std::uint64_t size() const { return empty() ? 0 : end - begin; }
  [[nodiscard]] bool covers(std::uint64_t offset, std::uint64_t bytes) const {
    return offset >= begin && offset + bytes <= end;
  }
  [[nodiscard]] Extent within(Extent other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  /// From the lower start to the higher end.
  [[nodiscard]] Extent joined(Extent other) const {
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

}  // namespace wf::sim
