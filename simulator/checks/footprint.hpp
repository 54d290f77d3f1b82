// The global bytes that a launch touches, for the `stream` check.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulator/exec/machine.hpp"
#include "simulator/memory/region.hpp"

namespace wf::sim {

class Footprint {
 public:
  void begin_launch(bool is_wanted);
  [[nodiscard]] bool is_wanted() const { return is_wanted_; }

  void add(const Region& region, Touched::How how, std::uint64_t offset, std::uint64_t bytes) {
    const std::size_t index = ways * region.launch_index + static_cast<unsigned>(how);
    if (index >= lists_.size()) lists_.resize(index + 1);
    List& list = lists_[index];
    if (!list.extents.empty()) {
      Extent& last = list.extents.back();
      if (offset <= last.end && offset + bytes >= last.begin) {
        last = {std::min(last.begin, offset), std::max(last.end, offset + bytes)};
        return;
      }
    }
    list.extents.push_back({offset, offset + bytes});
    if (list.extents.size() > 2 * list.merged + 4096) list.merge();
  }

  /// `regions` are in the order of their `launch_index`. `hidden` is not the program's.
  void end_launch(std::span<Region* const> regions, const Region* hidden);
  [[nodiscard]] std::span<const Touched> ranges() const { return ranges_; }

 private:
  static constexpr std::size_t ways = 3;

  struct List {
    std::vector<Extent> extents;
    std::size_t merged = 0;  ///< How many of the first are sorted and disjoint.

    void merge();
  };

  bool is_wanted_ = false;
  std::vector<List> lists_;
  std::vector<const Region*> by_address_;
  std::vector<Touched> ranges_;
};

}  // namespace wf::sim
