// The atomics of a thread's share of a launch, where nobody reads their results.
//
// They are checked as they run, and applied afterwards in the order of their blocks. So even a sum
// of floats comes out as on one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "simulator/memory/address_space.hpp"
#include "simulator/ptx/lanes.hpp"

namespace wf::sim {

/// One atomic instruction of one warp.
struct Reduction {
  /// Updates the bytes from `first` on. `distances` is null if the lanes are side by side.
  using Apply = void (*)(std::byte* first, const void* values, const std::uint32_t* distances,
                         LaneMask lanes);

  Apply apply = nullptr;
  std::uint64_t address = 0;
  std::uint32_t bytes = 0;  ///< Of each lane.
  std::uint32_t block = 0;
  LaneMask lanes = 0;
};

/// One thread's pages: each `count`th.
struct Stripe {
  unsigned index = 0;
  unsigned count = 1;

  [[nodiscard]] bool holds(std::uint64_t address) const {
    return static_cast<std::uint32_t>(address >> Region::page_shift) % count == index;
  }
};

class ReductionLog {
 public:
  /// `values` has a register's lanes. Returns false if the log is full.
  bool add(const Reduction& reduction, std::span<const std::uint32_t> values,
           const std::uint32_t* distances);
  /// Applies the entries from `first` on that are of blocks below `end`, to the pages of `stripe`.
  /// Gives the first of the rest.
  [[nodiscard]] std::size_t apply(std::size_t first, std::uint64_t end, const AddressSpace& space,
                                  Stripe stripe) const;
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  void clear();

 private:
  struct Entry : Reduction {
    std::uint32_t values = 0;     ///< An index into `words_`.
    std::uint32_t distances = 0;  ///< The same, or 0 for none.
  };

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> words_;
};

}  // namespace wf::sim
