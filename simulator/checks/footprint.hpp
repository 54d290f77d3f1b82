// The global bytes that a launch touches, for the `stream` check.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulator/checks/events.hpp"
#include "simulator/checks/touched.hpp"

namespace wf::sim {

inline Touched::How how_of(AccessKind kind, const Region& region) {
  if (kind == AccessKind::strong_load && region.is_host_visible()) return Touched::How::watched;
  if (is_strong(kind) && !is_load(kind)) return Touched::How::atomic;
  return is_load(kind) ? Touched::How::read : Touched::How::written;
}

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
        last = last.joined({offset, offset + bytes});
        return;
      }
    }
    list.append({offset, offset + bytes}, region.size);
  }

  [[gnu::always_inline]] void add(const WarpSpan& span, WarpSpan::Shape shape, Touched::How how) {
    if (shape == WarpSpan::Shape::scattered) return add_scattered(span, how);
    add(*span.region, how, span.offset, span.length);
  }

  /// `regions` are in the order of their `launch_index`. `hidden` is not the program's.
  void end_launch(std::span<Region* const> regions, const Region* hidden);
  [[nodiscard]] std::span<const Touched> ranges() const { return ranges_; }

 private:
  static constexpr std::size_t ways = 4;

  class Bitmap {
   public:
    /// With room for `bits`, which stays the same until `take`.
    std::uint64_t* words(std::uint64_t bits) {
      if (bits_ == 0) words_.resize(std::max(words_.size(), bitmap_words(bits_ = bits)));
      return words_.data();
    }
    /// Moves its runs, with `unit` bytes for a bit, to the end of `extents`.
    void take(std::uint64_t unit, std::vector<Extent>& extents);

   private:
    std::vector<std::uint64_t> words_;
    std::uint64_t bits_ = 0;  ///< 0 while it is not in use.
  };

  struct List {
    std::vector<Extent> extents;
    std::size_t merged = 0;  ///< How many of the first are sorted and disjoint.
    /// They spare many accesses a sort.
    Bitmap bytes;
    Bitmap sectors;
    bool has_bits = false;

    void append(Extent extent, std::uint64_t region_bytes);
    void mark(Extent extent, std::uint64_t region_bytes);
    void merge();
    /// Leaves `extents` sorted and disjoint, with the bitmaps' runs among them.
    void finish(std::uint64_t region_bytes);
  };

  void add_scattered(const WarpSpan& span, Touched::How how);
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
