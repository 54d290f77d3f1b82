// The global bytes that a launch touches, for the `stream` check.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulator/exec/lanes.hpp"
#include "simulator/exec/machine.hpp"
#include "simulator/memory/region.hpp"

namespace wf::sim {

class Footprint {
 public:
  void begin_launch(bool is_wanted);
  [[nodiscard]] bool is_wanted() const { return is_wanted_; }

  [[gnu::always_inline]] void add(const Region& region, Touched::How how, std::uint64_t offset,
                                  std::uint64_t bytes) {
    List& list = list_for(region, how);
    if (!list.extents.empty()) {
      Extent& last = list.extents.back();
      if (offset <= last.end && offset + bytes >= last.begin) {
        last = {std::min(last.begin, offset), std::max(last.end, offset + bytes)};
        return;
      }
    }
    list.append({offset, offset + bytes});
  }

  /// One aligned access of at most 32 `bytes` for each of `lanes`, at its distance from `offset`.
  void add_scattered(const Region& region, Touched::How how, std::uint64_t offset,
                     const std::uint32_t* distances, LaneMask lanes, unsigned bytes);

  /// `regions` are in the order of their `launch_index`. `hidden` is not the program's.
  void end_launch(std::span<Region* const> regions, const Region* hidden);
  [[nodiscard]] std::span<const Touched> ranges() const { return ranges_; }

 private:
  static constexpr std::size_t ways = 4;

  struct List {
    std::vector<Extent> extents;
    std::size_t merged = 0;  ///< How many of the first are sorted and disjoint.
    /// A bit for each byte of a small region, which spares scattered accesses a sort.
    std::vector<std::uint64_t> bitmap;
    bool has_bits = false;

    void append(Extent extent);
    void merge();
    /// Leaves `extents` sorted and disjoint, with the bitmap's runs among them.
    void finish(std::uint64_t region_bytes);
  };

  [[gnu::always_inline]] List& list_for(const Region& region, Touched::How how) {
    const std::size_t index = ways * region.launch_index + static_cast<unsigned>(how);
    if (index >= lists_.size()) lists_.resize(index + 1);
    return lists_[index];
  }

  bool is_wanted_ = false;
  std::vector<List> lists_;
  std::vector<const Region*> by_address_;
  std::vector<Touched> ranges_;
};

}  // namespace wf::sim
