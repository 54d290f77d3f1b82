// Fetches into the host's cache what the next block will probably touch.
//
// The host's own prefetcher cannot follow warps that take turns. But a block's nth access is mostly
// as far from the last block's as that was from the one before. Where it is not, the warp may go on
// to the bytes after it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "simulator/checks/history.hpp"

namespace wf::sim {

class Prefetcher {
 public:
  void begin_block() { count_ = 0; }

  /// At a consecutive access to global memory. Gives the offset that it has fetched from.
  [[gnu::always_inline]] std::uint64_t follow(const Region& region, std::uint64_t offset,
                                              unsigned length) {
    if (count_ == earlier_.size()) return offset;
    Earlier& earlier = earlier_[count_++];
    const auto address = reinterpret_cast<std::uintptr_t>(region.data + offset);
    const auto stride = static_cast<std::int32_t>(address - earlier.address);
    const std::int32_t distance =
        stride == earlier.stride ? stride : static_cast<std::int32_t>(length);
    earlier = {static_cast<std::uint32_t>(address), stride};
    fetch(address + distance, length);
    return offset + distance;
  }

  /// What a store at `offset`, which may be out of bounds, needs where rows do not fill sectors.
  [[gnu::always_inline]] static void fetch_shadows(const Region& region, std::uint64_t offset,
                                                   unsigned length) {
    if (!region.has_masks || offset >= region.size) return;
    fetch(reinterpret_cast<std::uintptr_t>(region.defined + offset), length + cache_line);
    const History* history = region.histories[offset >> Region::page_shift];
    if (history == nullptr || history->planes[History::stored] == nullptr) return;
    fetch(
        reinterpret_cast<std::uintptr_t>(history->planes[History::stored] + history->cell(offset)),
        length + cache_line);
  }

  [[gnu::always_inline]] static void fetch(std::uintptr_t address, unsigned length) {
    for (unsigned done = 0; done < length; done += cache_line)
      __builtin_prefetch(reinterpret_cast<const void*>(address + done), 0, 2);
  }

 private:
  static constexpr unsigned cache_line = 64;

  struct Earlier {
    std::uint32_t address = 0;  ///< Its low half.
    std::int32_t stride = 0;
  };

  std::size_t count_ = 0;
  std::array<Earlier, 512> earlier_{};
};

}  // namespace wf::sim
