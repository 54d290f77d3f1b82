#include "simulator/memory/address_space.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "simulator/memory/partition.hpp"

namespace wf::sim {
namespace {

/// Freed ranges that stay reserved, so that a use after free is recognized.
constexpr std::size_t quarantine = 2048;
constexpr std::size_t most_stale = 1024;
constexpr std::uint64_t host_guard = std::uint64_t{1} << 20;
constexpr std::uint64_t largest_spare = std::uint64_t{64} << 20;
constexpr std::uint64_t most_spare_bytes = std::uint64_t{320} << 20;

std::uint64_t capacity_for(std::uint64_t bytes) {
  constexpr std::uint64_t page = std::uint64_t{1} << Region::page_shift;
  if (bytes > largest_spare) return (bytes + page - 1) / page * page;
  return std::bit_ceil(std::max<std::uint64_t>(bytes, 256));
}

}  // namespace

Region* AddressSpace::allocate(std::uint64_t bytes, MemoryKind kind) {
  if (bytes > addresses::largest_allocation) return nullptr;
  try {
    if (kind != MemoryKind::managed && kind != MemoryKind::pinned) {
      Region* region = admit(allocate_device(bytes), bytes, kind);
      if (region != nullptr) region->wipe();
      return region;
    }
    Pages pages(bytes + 2 * host_guard);
    std::byte* host = pages.data() + host_guard;
    const auto begin = reinterpret_cast<std::uint64_t>(pages.data());
    const Extent range{begin, begin + pages.size()};
    return admit(add_host_visible(std::move(pages), range, host, bytes), bytes, kind);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

Region* AddressSpace::allocate_stale(std::uint64_t bytes) try {
  if (bytes > addresses::largest_allocation) return nullptr;
  if (stale_.size() == most_stale) wipe();
  Region* region = admit(allocate_device(bytes), bytes, MemoryKind::device);
  if (region != nullptr) stale_.push_back(region);
  return region;
} catch (const std::bad_alloc&) {
  return nullptr;
}

void AddressSpace::wipe() {
  for (Region* region : stale_) {
    if (const Extent bytes = std::exchange(region->stale, {}); !bytes.empty())
      threads.zero(region->data + bytes.begin, bytes.size());
  }
  stale_.clear();
}

Region* AddressSpace::reserve(std::uint64_t bytes) {
  Region* region = allocate(bytes, MemoryKind::device);
  if (region == nullptr) return nullptr;
  live_bytes -= bytes;
  region->partition = std::make_shared<Partition>(true);
  return region;
}

Region* AddressSpace::adopt(void* host, std::uint64_t bytes) {
  const auto begin = reinterpret_cast<std::uint64_t>(host);
  const auto next = host_visible_.lower_bound(begin);
  if (find(begin) != nullptr || (next != host_visible_.end() && next->first < begin + bytes)) {
    return nullptr;
  }
  Region* region = add_host_visible({}, {begin, begin + bytes}, host, bytes);
  return admit(region, bytes, MemoryKind::registered);
}

void AddressSpace::give_storage(Region& region, std::uint64_t capacity) {
  std::vector<SpareStorage>& spares = spare_storage_[std::countr_zero(capacity)];
  if (capacity > largest_spare || spares.empty())
    return region.attach(Pages(Region::storage_for(capacity)), capacity);
  spare_bytes_ -= spares.back().pages.size();
  region.attach(std::move(spares.back().pages), capacity);
  region.stale = spares.back().stale;
  spares.pop_back();
}

Region* AddressSpace::allocate_device(std::uint64_t bytes) {
  const bool reuses_slot = freed_slots_.size() > quarantine;
  if (!reuses_slot && slots_.size() == addresses::device_slots) return nullptr;

  std::unique_ptr<Region> added = reuses_slot ? nullptr : std::make_unique<Region>();
  const std::size_t slot = reuses_slot ? freed_slots_.front() : slots_.size();
  Region& region = reuses_slot ? *slots_[slot] : *added;
  give_storage(region, capacity_for(bytes));
  region.address = addresses::device(slot);
  reuses_slot ? freed_slots_.pop_front() : slots_.push_back(std::move(added));
  return &region;
}

Region* AddressSpace::add_host_visible(Pages pages, Extent range, void* host, std::uint64_t bytes) {
  auto entry = std::make_unique<HostVisible>(range.end, std::move(pages));
  Region& region = entry->region;
  region.address = reinterpret_cast<std::uint64_t>(host);
  region.data = static_cast<std::byte*>(host);
  region.known_defined = {0, bytes};
  region.storage = Pages(((bytes >> Region::page_shift) + 1) * sizeof(void*));
  region.histories = region.storage.data<History*>();
  host_visible_[range.begin] = std::move(entry);
  return &region;
}

Region* AddressSpace::admit(Region* region, std::uint64_t bytes, MemoryKind kind) {
  if (region == nullptr) return nullptr;
  region->size = bytes;
  region->kind = kind;
  region->is_freed = false;
  region->name.clear();
  region->launch = 0;
  if (region->is_global()) {
    region->serial = ++serial_;
    live_bytes += bytes;
  }
  return region;
}

void AddressSpace::free(Region& region) {
  region.is_freed = true;
  const std::shared_ptr<Partition> partition = std::move(region.partition);
  live_bytes -= partition && partition->is_reservation ? partition->mapped_bytes() : region.size;
  if (region.is_host_visible()) {
    free_host_visible(region);
  } else {
    recycle_storage(region);
    freed_slots_.push_back(addresses::device_slot(region.address));
  }
}

void AddressSpace::free_host_visible(Region& region) {
  const auto entry = std::prev(host_visible_.upper_bound(region.address));
  region.storage = {};
  if (region.kind == MemoryKind::registered) {
    // The memory is the program's again, but the caller may still hold `region`.
    last_unregistered_ = std::move(entry->second);
    host_visible_.erase(entry);
    return;
  }
  entry->second->pages.seal();
  freed_host_ranges_.push_back(entry->first);
  if (freed_host_ranges_.size() > quarantine) {
    host_visible_.erase(freed_host_ranges_.front());
    freed_host_ranges_.pop_front();
  }
}

void AddressSpace::recycle_storage(Region& region) {
  const std::uint64_t capacity = capacity_for(region.size);
  // Clearing what was barely touched would cost more than mapping new pages.
  const bool is_sparse = region.dirty.size() > 16 * region.stored_bytes + (1U << 20);
  const bool keeps = capacity <= largest_spare && !is_sparse && !region.is_giant &&
                     spare_bytes_ + region.storage.size() <= most_spare_bytes;
  if (!keeps) region.dirty = {};
  region.abandon();
  SpareStorage spare{std::move(region.storage), std::exchange(region.stale, {})};
  if (keeps) {
    spare_bytes_ += spare.pages.size();
    spare_storage_[std::countr_zero(capacity)].push_back(std::move(spare));
  }
}

void AddressSpace::borrow_from(const AddressSpace& other) {
  lender_ = &other;
  has_refused_ = false;
  slots_.resize(other.slots_.size());
}

Region* AddressSpace::borrow(std::uint64_t address) {
  const Region* lent = lender_->find(address);
  if (lent == nullptr) return nullptr;
  if (lent->is_freed || lent->is_host_visible() || lent->partition != nullptr ||
      lent->origins.size() != 0) {
    has_refused_ = true;
    return nullptr;
  }
  auto region = std::make_unique<Region>();
  give_storage(*region, capacity_for(lent->size));
  region->borrow(*lent);
  return borrowed_.emplace_back(
      (slots_[addresses::device_slot(address)] = std::move(region)).get());
}

void AddressSpace::end_borrowing() {
  for (Region* region : std::exchange(borrowed_, {})) {
    recycle_storage(*region);
    slots_[addresses::device_slot(region->address)].reset();
  }
}

Region* AddressSpace::find_elsewhere(std::uint64_t address) const {
  // What is borrowed is only a cache of the lender's.
  if (lender_ != nullptr) return const_cast<AddressSpace*>(this)->borrow(address);
  const auto next = host_visible_.upper_bound(address);
  if (next == host_visible_.begin()) return nullptr;
  HostVisible& entry = *std::prev(next)->second;
  return address < entry.end ? &entry.region : nullptr;
}

std::vector<const Allocation*> AddressSpace::live() const {
  std::vector<const Allocation*> result;
  for (const auto& region : slots_) {
    if (!region->is_freed && region->is_global()) result.push_back(region.get());
  }
  for (const auto& [begin, entry] : host_visible_) {
    if (!entry->region.is_freed) result.push_back(&entry->region);
  }
  return result;
}

}  // namespace wf::sim
