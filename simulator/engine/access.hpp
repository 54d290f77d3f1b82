// Device code's access to memory, one lane at a time and with every check.
//
// This is the definition. whole_warp.hpp does the common cases faster, and leaves the rest to it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "simulator/engine/executor.hpp"

namespace wf::sim {

Pointee resolve_local(const Warp& warp, std::uint64_t address);
/// In any block of the cluster.
Pointee resolve_compact(const Warp& warp, std::uint32_t address);

[[gnu::always_inline]] inline Pointee resolve(const Warp& warp, std::uint64_t address) {
  Region* region = nullptr;
  if (const std::uint64_t array = addresses::shared_array(address);
      array < warp.block->spaced_count) {
    region = &warp.block->shared[array];
  } else if (addresses::window_of(address) == addresses::Window::local) {
    return resolve_local(warp, address);
  } else if (address >> 32 == addresses::generic_of_shared(0) >> 32) {
    return resolve_compact(warp, address);
  } else if (region = warp.grid->space.find(address); region == nullptr) {
    return {};
  }
  return {region, address - region->address, region->size};
}

/// The arguments that the address of `op` may be derived from, if that is known.
std::span<const std::uint64_t> pointers_behind(const Warp& warp, const Op& op);

/// Ends a thread's share of a launch, which has done what a `ReductionLog` cannot hold.
[[noreturn]] void leave_to_one_thread(const Warp& warp);

/// Bytes on their way between memory and registers.
struct Value {
  static constexpr unsigned most_bytes = 32;

  std::array<std::byte, most_bytes> data{};
  bool is_defined = true;
  std::array<std::uint8_t, most_bytes> undefined{};
  std::array<OriginId, most_bytes> origins;  ///< Only of bytes with undefined bits.

  /// The `bytes` at `offset`, zero-extended.
  [[nodiscard]] std::uint64_t bits(unsigned offset, unsigned bytes) const;
  [[nodiscard]] Undefined undefined_in(unsigned offset, unsigned bytes) const;
  void set(unsigned offset, unsigned bytes, std::uint64_t bits, Undefined undefined_bits = {});
};

/// One memory instruction of one warp.
class Transaction {
 public:
  /// Where a lane's bytes are. When the launch goes on from a stray access, only some of them
  /// exist, or none and the region is null. The others load as zero, and are not stored.
  struct Location {
    Region* region = nullptr;
    std::uint64_t offset = 0;
    unsigned lane = 0;
    unsigned bytes = 0;    ///< How many exist, from `offset` on.
    unsigned skipped = 0;  ///< How many before them do not.
  };

  Transaction(Warp& warp, const Op& op, const Access& access, std::uint8_t twins = 0);

  /// `lanes` in the order in which they take turns at one address.
  [[nodiscard]] LaneOrder in_order(LaneMask lanes) const {
    return {lanes, warp_.executor->choices.lane_flips()};
  }
  /// The lane's generic address, which must be defined.
  std::uint64_t address(unsigned lane, Slot base);
  /// Checks bounds and alignment.
  Location locate(unsigned lane, std::uint64_t address);

  Value load(const Location& location);
  void store(const Location& location, const Value& value);
  /// The two halves of an atomic.
  Value begin_update(const Location& location);
  void end_update(const Location& location, const Value& value);

  /// After the last lane.
  void finish();

 private:
  [[nodiscard]] LaneAccess event_of(const Location& location,
                                    const std::byte* stored = nullptr) const {
    return {context_,      access_, *location.region, location.offset, location.bytes,
            location.lane, stored};
  }
  /// Whether other blocks may see the old value after it, or it may see theirs.
  [[nodiscard]] bool may_be_stale(const Location& location) const;
  Value read(const Location& location);
  void read_definedness(const Location& location, Value& value);
  void read_stale(const Location& location, Value& value);
  void buffer_store(const Location& location, const Value& value);
  void write(const Location& location, const Value& value);
  void write_undefined(const Location& location, const Value& value);

  Warp& warp_;
  Grid& grid_;
  Checks& checks_;
  const Op& op_;
  const Access& access_;
  OpContext context_;
  Record stamp_;
};

/// The handlers of ld and st. The elements are the destinations, or the sources after the base.
void load_each_lane(Registers& registers, const Op& op, LaneMask lanes);
void store_each_lane(Registers& registers, const Op& op, LaneMask lanes);

/// Sets a lane of a destination, and what is undefined in it.
inline void set_result(Warp& warp, Slot dest, unsigned lane, std::uint64_t bits,
                       Undefined undefined = {}) {
  warp.set_bits(dest, lane, bits);
  if (undefined || warp.on_slow_path) warp.set_undefined(*warp.frame, dest, lane, undefined);
}

}  // namespace wf::sim
