// Owns global memory, and maps addresses to it.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "simulator/memory/addresses.hpp"
#include "simulator/memory/origins.hpp"
#include "simulator/memory/region.hpp"
#include "simulator/memory/thread_pool.hpp"

namespace wf::sim {

class AddressSpace {
 public:
  /// Null when there is no room.
  Region* allocate(std::uint64_t bytes, MemoryKind kind);
  /// The same for device memory, which may be `Region::stale` until `wipe`.
  Region* allocate_stale(std::uint64_t bytes);
  /// Wipes every region.
  void wipe();
  Region* reserve(std::uint64_t bytes);
  /// Null if the range overlaps a live region.
  Region* adopt(void* host, std::uint64_t bytes);
  /// Not during a launch.
  void free(Region& region);

  /// Makes this space, which has no regions of its own, stand for `other` while that stays as it
  /// is. Each region is borrowed when it is first found.
  void borrow_from(const AddressSpace& other);
  void end_borrowing();
  [[nodiscard]] const std::vector<Region*>& borrowed() const { return borrowed_; }
  /// Whether a region could not be borrowed, and `find` gave null for it.
  [[nodiscard]] bool has_refused() const { return has_refused_; }

  /// The region, perhaps freed, whose range holds `address`.
  [[nodiscard, gnu::always_inline]] Region* find(std::uint64_t address) const {
    Region* region = find_in_slots(address);
    return region != nullptr ? region : find_elsewhere(address);
  }
  /// The same, but null for one that is host-visible or has not been borrowed yet.
  [[nodiscard, gnu::always_inline]] Region* find_in_slots(std::uint64_t address) const {
    const std::uint64_t slot = addresses::device_slot(address);
    return slot < slots_.size() ? slots_[slot].get() : nullptr;
  }
  [[nodiscard]] std::vector<const Allocation*> live() const;

  Origins origins;
  ThreadPool threads;
  std::uint64_t live_bytes = 0;  ///< Of a reservation, only what is mapped counts.

 private:
  struct HostVisible {
    std::uint64_t end = 0;  ///< Of the range that belongs to it, guards included.
    Pages pages;
    Region region;
  };

  /// Zero, but for the `stale` data.
  struct SpareStorage {
    Pages pages;
    Extent stale;
  };

  [[nodiscard]] Region* find_elsewhere(std::uint64_t address) const;
  Region* borrow(std::uint64_t address);
  /// Leaves it stale.
  void give_storage(Region& region, std::uint64_t capacity);
  Region* allocate_device(std::uint64_t bytes);
  Region* add_host_visible(Pages pages, Extent range, void* host, std::uint64_t bytes);
  Region* admit(Region* region, std::uint64_t bytes, MemoryKind kind);
  void free_host_visible(Region& region);
  void recycle_storage(Region& region);

  std::vector<std::unique_ptr<Region>> slots_;
  std::deque<std::uint32_t> freed_slots_;
  std::map<std::uint64_t, std::unique_ptr<HostVisible>> host_visible_;  ///< By start of range.
  std::deque<std::uint64_t> freed_host_ranges_;
  std::unique_ptr<HostVisible> last_unregistered_;
  /// By the logarithm of its capacity.
  std::array<std::vector<SpareStorage>, 64> spare_storage_;
  std::vector<Region*> stale_;  ///< Among others, those that are.
  std::uint64_t spare_bytes_ = 0;
  std::uint64_t serial_ = 0;

  const AddressSpace* lender_ = nullptr;
  std::vector<Region*> borrowed_;
  bool has_refused_ = false;
};

}  // namespace wf::sim
