// The bytes of one allocation or array, and which of their bits are defined.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "simulator/memory/bitmap.hpp"
#include "simulator/memory/extent.hpp"
#include "simulator/memory/memory.hpp"
#include "simulator/memory/origins.hpp"
#include "simulator/memory/pages.hpp"

namespace wf::sim {

struct History;
struct ReadLog;

constexpr bool is_global(MemoryKind kind) { return kind < MemoryKind::shared; }
constexpr bool is_read_only(MemoryKind kind) {
  return kind == MemoryKind::constant || kind == MemoryKind::parameter;
}
/// Whether more than one thread can write it.
constexpr bool can_race(MemoryKind kind) {
  return !is_read_only(kind) && kind != MemoryKind::local;
}

struct Region : Allocation {
  /// One `History` stands for this many bytes.
  static constexpr unsigned page_shift = 12;
  /// Readable bytes either side of `data`, so that a warp can load its idle lanes' elements too.
  static constexpr std::uint64_t slack = 512;

  std::byte* data = nullptr;
  /// A mask of defined bits for each byte. Null where all always are.
  const std::uint8_t* defined = nullptr;
  /// Bytes that are defined whatever `defined` says. It spares inputs their masks.
  Extent known_defined;
  /// Holds every byte whose data or mask is not zero, but for the `stale` ones.
  Extent dirty{UINT64_MAX, 0};
  /// Bytes of `data` that its last owner wrote, and that `wipe` must make zero before any is read.
  /// An input is mostly written whole before that.
  Extent stale;
  std::uint64_t stored_bytes = 0;
  /// Its pages repeat a pattern, and it would rather lose defined bytes than spell out their masks.
  bool is_giant = false;
  bool has_masks = false;  ///< Some of `defined` may not be zero.

  /// While this is set, a store of whole sectors only sets their bits in `deferred`. They mostly
  /// add up to one range, which joins `known_defined`, so that an output never needs masks either.
  bool defers_masks = false;
  std::uint64_t* deferred = nullptr;
  Extent deferred_sectors{UINT64_MAX, 0};  ///< Holds those that are set.

  std::uint64_t launch = 0;        ///< The last one that touched the region.
  std::uint32_t launch_index = 0;  ///< Among the regions that it touched.

  // The race check's shadow of the bytes. It lies here so that an access finds it at no cost.
  std::uint64_t last_store = 0;   ///< By its clock.
  History** histories = nullptr;  ///< One for each page, null between launches.
  ReadLog* read_log = nullptr;    ///< Null between launches.

  const Region* lender = nullptr;
  Pages storage;
  Pages origins;  ///< An `OriginId` for each byte, from the first undefined store on.

  /// The size of the `storage` that holds `capacity` bytes.
  static std::uint64_t storage_for(std::uint64_t capacity);
  /// Lays `capacity` unwritten bytes out in `pages`, which are zero but for `stale` data.
  void attach(Pages pages, std::uint64_t capacity);
  /// Makes it `bytes` long, zero and unwritten, reusing its storage.
  void reset(std::uint64_t bytes);
  /// Makes every byte zero and unwritten.
  void clear();
  /// The same, but the bytes are left `stale`.
  void abandon();
  void wipe() {
    if (const Extent bytes = std::exchange(stale, {}); !bytes.empty())
      zero_pages(data + bytes.begin, bytes.size());
  }

  [[nodiscard]] bool is_read_only() const { return sim::is_read_only(kind); }
  [[nodiscard]] bool can_race() const { return sim::can_race(kind); }
  [[nodiscard]] bool is_global() const { return sim::is_global(kind); }

  /// `stored` bytes, somewhere in the `length` at `offset`, have been stored.
  void mark_stored(std::uint64_t offset, std::uint64_t length, std::uint64_t stored) {
    dirty = dirty.joined({offset, offset + length});
    stored_bytes += stored;
  }
  void mark_stored(std::uint64_t offset, std::uint64_t bytes) { mark_stored(offset, bytes, bytes); }
  [[nodiscard]] std::uint8_t* masks_to_write(std::uint64_t offset) {
    has_masks = true;
    return const_cast<std::uint8_t*>(defined) + offset;
  }
  /// Returns whether the stored range needs no masks.
  [[gnu::always_inline]] bool defer_masks(std::uint64_t offset, std::uint64_t bytes) {
    if (!defers_masks || (offset | bytes) % sector_bytes != 0) return false;
    const Extent sectors{offset / sector_bytes, (offset + bytes) / sector_bytes};
    set_bits(deferred, sectors);
    deferred_sectors = deferred_sectors.joined(sectors);
    return true;
  }
  /// Before a launch asks what is defined, and when it ends.
  void settle_masks() {
    if (!deferred_sectors.empty()) [[unlikely]] {
      know_deferred();
    }
  }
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
  /// The same for all bits of a range.
  void set_undefined(Extent offsets, OriginId origin);

  /// Reads another region's bytes, until its first store gives it a copy of them.
  void borrow(const Region& other);
  void prepare_to_store() {
    if (lender != nullptr) [[unlikely]] {
      copy_borrowed();
    }
  }

 private:
  /// Throws std::bad_alloc if that would take longer than threads can save.
  void copy_borrowed();
  void know(Extent offsets);
  /// Also ends the deferring: a launch that reads what it writes would only settle again and again.
  void know_deferred();
  /// Takes the range out of `known_defined`. The caller is about to set its masks.
  void stop_knowing(std::uint64_t offset, std::uint64_t bytes);
};

/// The allocation or array that an address belongs to, inside it or not.
struct Pointee {
  Region* region = nullptr;
  std::uint64_t offset = 0;  ///< Wraps around below the start.
  std::uint64_t size = 0;
  /// A local array starts at `start + lane * lane_stride` in its region.
  std::uint32_t start = 0;
  std::uint32_t lane_stride = 0;

  [[nodiscard]] bool holds(std::uint64_t bytes) const {
    return offset <= size && bytes <= size - offset;
  }
};

/// For `Fault::buffer`.
inline std::uint64_t buffer_of(const Allocation* allocation) {
  return allocation != nullptr && allocation->kind < MemoryKind::shared ? allocation->address : 0;
}

/// memcpy that spares 1, 2, 4, 8, 16 and 32 bytes the call that a sanitizer would intercept.
[[gnu::always_inline]] inline void copy_small(void* to, const void* from, unsigned bytes) {
  switch (bytes) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    case 16: std::memcpy(to, from, 16); break;
    case 32: std::memcpy(to, from, 32); break;
    default: std::memcpy(to, from, bytes);
  }
}

}  // namespace wf::sim
