// Fetches into the host's cache what the next block will probably touch.
//
// The host's own prefetcher cannot follow warps that take turns. But a block's nth access is mostly
// as far from the last block's as that was from the one before. Where it is not, the warp may go on
// to the bytes after it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wf::sim {

class Prefetcher {
 public:
  void begin_block() { count_ = 0; }

  /// At a consecutive access to global memory.
  [[gnu::always_inline]] void follow(const std::byte* first, unsigned length) {
    if (count_ == earlier_.size()) return;
    Earlier& earlier = earlier_[count_++];
    const auto address = reinterpret_cast<std::uintptr_t>(first);
    const auto stride = static_cast<std::int32_t>(address - earlier.address);
    const bool is_steady = stride == earlier.stride;
    earlier = {static_cast<std::uint32_t>(address), stride};
    const std::uintptr_t likely =
        address + (is_steady ? stride : static_cast<std::int32_t>(length));
    for (unsigned done = 0; done < length; done += cache_line)
      __builtin_prefetch(reinterpret_cast<const void*>(likely + done), 0, 2);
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
