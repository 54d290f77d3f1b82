// The bytes of one allocation or array, and which of their bits are defined.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "simulator/checks/origins.hpp"
#include "simulator/memory/memory.hpp"
#include "simulator/memory/pages.hpp"

namespace wf::sim {

struct History;
struct ReadLog;

/// Offsets [begin, end).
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
};

struct Region : Allocation {
  /// One `History` stands for this many bytes.
  static constexpr unsigned page_shift = 12;
  /// Readable bytes either side of `data`, so that a warp can load its idle lanes' elements too.
  static constexpr std::uint64_t slack = 512;

  std::byte* data = nullptr;
  /// A mask of defined bits for each byte. Null where all always are.
  std::uint8_t* defined = nullptr;
  /// Bytes that are defined whatever `defined` says. It spares inputs their masks.
  Extent known_defined;
  /// Holds every byte whose data or mask is not zero.
  Extent dirty{UINT64_MAX, 0};
  std::uint64_t stored_bytes = 0;

  std::uint64_t launch = 0;        ///< The last one that touched the region.
  std::uint32_t launch_index = 0;  ///< Among the regions that it touched.
  std::uint64_t last_store = 0;    ///< By the race check's clock.
  History** histories = nullptr;   ///< One for each page, null between launches.
  ReadLog* read_log = nullptr;

  Pages storage;
  Pages origins;  ///< An `OriginId` for each byte, from the first undefined store on.

  /// The size of the `storage` that holds `capacity` bytes.
  static std::uint64_t storage_for(std::uint64_t capacity);
  /// Lays `capacity` unwritten bytes out in zeroed `pages`.
  void attach(Pages pages, std::uint64_t capacity);
  /// Makes it `bytes` long, zero and unwritten, reusing its storage.
  void reset(std::uint64_t bytes);
  /// Makes every byte zero and unwritten.
  void clear();

  [[nodiscard]] bool is_read_only() const {
    return kind == MemoryKind::constant || kind == MemoryKind::parameter;
  }
  /// Whether more than one thread can write it.
  [[nodiscard]] bool can_race() const { return !is_read_only() && kind != MemoryKind::local; }
  [[nodiscard]] bool is_global() const { return kind < MemoryKind::shared; }

  /// `stored` bytes, somewhere in the `length` at `offset`, have been stored.
  void mark_stored(std::uint64_t offset, std::uint64_t length, std::uint64_t stored) {
    dirty = {std::min(dirty.begin, offset), std::max(dirty.end, offset + length)};
    stored_bytes += stored;
  }
  void mark_stored(std::uint64_t offset, std::uint64_t bytes) { mark_stored(offset, bytes, bytes); }
  /// Marks a range of any length as stored and defined.
  void define(std::uint64_t offset, std::uint64_t bytes);
  void forget(std::uint64_t offset, std::uint64_t bytes);

  [[nodiscard]] std::uint8_t undefined_bits(std::uint64_t offset) const {
    return known_defined.covers(offset, 1) ? 0 : static_cast<std::uint8_t>(~defined[offset]);
  }
  [[nodiscard]] bool is_defined(std::uint64_t offset, std::uint64_t bytes) const;
  /// Of a byte with undefined bits. `no_origin` if it was never written.
  [[nodiscard]] OriginId origin(std::uint64_t offset) const {
    return origins.size() == 0 ? no_origin : origins.data<OriginId>()[offset];
  }
  void set_undefined(std::uint64_t offset, std::uint8_t bits, OriginId origin);

 private:
  /// Takes the range out of `known_defined`. The caller is about to set its masks.
  void stop_knowing(std::uint64_t offset, std::uint64_t bytes);
};

/// memcpy of 1, 2, 4, 8, 16 or 32 bytes, without the call that a sanitizer would intercept.
[[gnu::always_inline]] inline void copy_small(void* to, const void* from, unsigned bytes) {
  switch (bytes) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    case 16: std::memcpy(to, from, 16); break;
    default: std::memcpy(to, from, 32); break;
  }
}

}  // namespace wf::sim
