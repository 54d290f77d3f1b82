#include "simulator/memory/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "simulator/memory/address_space.hpp"
#include "simulator/memory/partition.hpp"

namespace wf::sim {
namespace {

struct Span {
  Region& region;
  std::uint64_t offset;

  [[nodiscard]] std::byte* data() const {
    region.wipe();
    return region.data + offset;
  }
  /// The same, for a caller that overwrites `bytes` there.
  [[nodiscard]] std::byte* data_to_write(std::uint64_t bytes) const {
    if (offset > region.stale.begin) return data();
    region.stale.begin = std::max(region.stale.begin, offset + bytes);
    return region.data + offset;
  }
};

Span span_of(const AddressSpace& space, std::uint64_t address, std::uint64_t bytes) {
  Region* region = space.find(address);
  if (region == nullptr || region->is_freed || !region->spans(address, bytes)) {
    throw std::out_of_range(
        fmt::format("{} bytes at {:#x} are not inside a live allocation", bytes, address));
  }
  return {*region, address - region->address};
}

/// Null unless the range is inside a live allocation.
Partition* partition_around(const AddressSpace& space, std::uint64_t address, std::uint64_t bytes) {
  Region* region = space.find(address);
  if (region == nullptr || region->is_freed || !region->spans(address, bytes)) return nullptr;
  if (region->partition == nullptr) region->partition = std::make_shared<Partition>(false);
  return region->partition.get();
}

/// Copies masks and origins in the order that is safe when the ranges overlap.
void copy_definedness(Span to, Span from, std::uint64_t bytes) {
  const bool backwards = &to.region == &from.region && to.offset > from.offset;
  for (std::uint64_t done = 0; done < bytes; ++done) {
    const std::uint64_t i = backwards ? bytes - 1 - done : done;
    const std::uint8_t bits = from.region.undefined_bits(from.offset + i);
    if (bits == 0) {
      *to.region.masks_to_write(to.offset + i) = 0xff;
    } else if (const OriginId origin = from.region.origin(from.offset + i); origin != no_origin) {
      to.region.set_undefined(to.offset + i, bits, origin);
    } else {
      to.region.set_undefined(to.offset + i, bits, copied_by_host);
    }
  }
}

}  // namespace

std::string Allocation::describe() const {
  const char* noun = "allocation";
  switch (kind) {
    case MemoryKind::device: break;
    case MemoryKind::heap: noun = "device malloc"; break;
    case MemoryKind::variable: noun = "variable"; break;
    case MemoryKind::constant: noun = "constant"; break;
    case MemoryKind::managed: noun = "managed allocation"; break;
    case MemoryKind::pinned: noun = "pinned allocation"; break;
    case MemoryKind::registered: noun = "registered range"; break;
    case MemoryKind::shared: noun = "shared array"; break;
    case MemoryKind::local: return "the thread's local memory";
    case MemoryKind::parameter: return fmt::format("the kernel's parameters ({} bytes)", size);
  }
  const std::string extent = fmt::format("({} byte{})", size, size == 1 ? "" : "s");
  if (name.empty() && kind == MemoryKind::shared) return "dynamic shared memory " + extent;
  if (name.empty()) return fmt::format("{} {} {}", noun, serial, extent);
  if (kind == MemoryKind::device) return fmt::format("'{}' {}", name, extent);
  return fmt::format("{} '{}' {}", noun, name, extent);
}

std::string Allocation::hole_in(std::uint64_t first, std::uint64_t bytes) const {
  const Extent extent{first, first + bytes};
  if (partition == nullptr || bytes == 0 || !spans(first, bytes) || partition->allows(extent)) {
    return {};
  }
  return partition->problem(extent);
}

const Allocation* Memory::allocate(std::uint64_t bytes, MemoryKind kind) {
  return kind == MemoryKind::device ? space_.allocate_stale(bytes) : space_.allocate(bytes, kind);
}

const Allocation* Memory::adopt(void* host, std::uint64_t bytes) {
  return space_.adopt(host, bytes);
}

void Memory::free(const Allocation& allocation) {
  space_.free(span_of(space_, allocation.address, 0).region);
}

const Allocation* Memory::find(std::uint64_t address) const { return space_.find(address); }

bool Memory::is_device_address(std::uint64_t address) {
  return addresses::window_of(address) != addresses::Window::host;
}

std::vector<const Allocation*> Memory::live() const { return space_.live(); }

std::uint64_t Memory::live_bytes() const { return space_.live_bytes; }

void Memory::name(const Allocation& allocation, std::string_view name) {
  space_.find(allocation.address)->name = name;
}

const Allocation* Memory::reserve(std::uint64_t bytes) { return space_.reserve(bytes); }

bool Memory::map(std::uint64_t address, std::uint64_t bytes) {
  Partition* partition = partition_around(space_, address, bytes);
  if (partition == nullptr || !partition->map({address, address + bytes})) return false;
  space_.live_bytes += bytes;
  return true;
}

bool Memory::unmap(std::uint64_t address, std::uint64_t bytes) {
  Partition* partition = partition_around(space_, address, bytes);
  if (partition == nullptr || !partition->unmap({address, address + bytes})) return false;
  space_.live_bytes -= bytes;
  forget(address, bytes);
  return true;
}

bool Memory::begin_pool(std::uint64_t address, std::uint64_t bytes) {
  Partition* partition = partition_around(space_, address, bytes);
  return partition != nullptr && partition->add_pool({address, address + bytes});
}

bool Memory::end_pool(std::uint64_t address) {
  Partition* partition = partition_around(space_, address, 0);
  return partition != nullptr && !partition->remove_pool(address).empty();
}

bool Memory::suballocate(std::uint64_t address, std::uint64_t bytes) {
  Partition* partition = partition_around(space_, address, bytes);
  return partition != nullptr && partition->set_part({address, address + bytes});
}

bool Memory::free_suballocation(std::uint64_t address) {
  Partition* partition = partition_around(space_, address, 0);
  const Extent freed = partition != nullptr ? partition->remove_part(address) : Extent{};
  forget(freed.begin, freed.size());
  return !freed.empty();
}

bool Memory::name_suballocation(std::uint64_t address, std::string_view name) {
  Partition* partition = partition_around(space_, address, 0);
  return partition != nullptr && partition->name_part(address, name);
}

void Memory::write(std::uint64_t address, const void* host, std::uint64_t bytes) {
  if (bytes == 0) return;
  const Span to = span_of(space_, address, bytes);
  space_.threads.copy(to.data_to_write(bytes), host, bytes);
  to.region.define(to.offset, bytes);
}

void Memory::fill(std::uint64_t address, std::uint8_t value, std::uint64_t bytes) {
  if (bytes == 0) return;
  const Span to = span_of(space_, address, bytes);
  if (value != 0 || to.region.is_host_visible() || to.region.is_giant) {
    std::memset(to.data_to_write(bytes), value, bytes);
  } else if (const Extent written = to.region.dirty.within({to.offset, to.offset + bytes});
             !written.empty()) {
    zero_pages(to.region.data + written.begin, written.size());
  }
  to.region.define(to.offset, bytes);
}

void Memory::read(std::uint64_t address, void* host, std::uint64_t bytes) const {
  if (bytes != 0) space_.threads.copy(host, span_of(space_, address, bytes).data(), bytes);
}

void Memory::copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes) {
  if (bytes == 0) return;
  const Span source = span_of(space_, from, bytes);
  const Span dest = span_of(space_, to, bytes);
  const std::byte* values = source.data();
  space_.threads.copy(dest.data_to_write(bytes), values, bytes);
  if (dest.region.is_host_visible() || source.region.is_defined(source.offset, bytes)) {
    dest.region.define(dest.offset, bytes);
  } else {
    dest.region.mark_stored(dest.offset, bytes);
    copy_definedness(dest, source, bytes);
  }
}

std::optional<std::uint64_t> Memory::find_undefined_result(std::uint64_t address,
                                                           std::uint64_t bytes) const {
  if (bytes == 0) return std::nullopt;
  const auto [region, offset] = span_of(space_, address, bytes);
  if (region.origins.size() == 0) return std::nullopt;
  for (std::uint64_t i = 0; i < bytes; ++i) {
    if (is_computed(region.origin(offset + i)) && region.undefined_bits(offset + i) != 0) {
      return address + i;
    }
  }
  return std::nullopt;
}

std::byte* Memory::host_bytes(std::uint64_t address, std::uint64_t bytes) const {
  return span_of(space_, address, bytes).data();
}

bool Memory::is_defined(std::uint64_t address, std::uint64_t bytes) const {
  const auto [region, offset] = span_of(space_, address, bytes);
  return region.is_defined(offset, bytes);
}

void Memory::define(std::uint64_t address, std::uint64_t bytes) {
  const auto [region, offset] = span_of(space_, address, bytes);
  region.define(offset, bytes);
}

void Memory::derive(std::uint64_t address, std::uint64_t bytes, std::uint64_t source,
                    bool is_computed, const Frame& work) {
  const Span to = span_of(space_, address, bytes);
  const Span from = span_of(space_, source, 1);
  if (to.region.is_host_visible()) return;
  OriginId origin = from.region.origin(from.offset);
  if (origin == no_origin || origin == copied_by_host) {
    origin = !is_computed ? copied_by_host
                          : space_.origins.add(Origins::Cause::unwritten,
                                               intern_place(work.place.file, work.place.line),
                                               work.function, [&] { return std::vector{work}; },
                                               {std::nullopt, from.region, from.offset});
  }
  if (is_computed) origin |= computed_flag;
  for (std::uint64_t i = 0; i < bytes; ++i) to.region.set_undefined(to.offset + i, 0xff, origin);
}

void Memory::keep_only(const Allocation& allocation, std::span<const Extent> addresses) {
  Region& region = span_of(space_, allocation.address, 0).region;
  if (region.defined == nullptr) return;
  const Extent known = std::exchange(region.known_defined, {});
  const auto drop = [&](Extent gap) {
    gap = region.dirty.within(gap);
    if (gap.empty()) return;
    release_pages(region.masks_to_write(gap.begin), gap.size());
    if (region.origins.size() != 0)
      release_pages(region.origins.data<OriginId>() + gap.begin, gap.size() * sizeof(OriginId));
  };
  std::uint64_t done = 0;
  for (const auto [begin, end] : addresses) {
    const Extent kept{begin - region.address, end - region.address};
    drop({std::exchange(done, kept.end), kept.begin});
    if (const Extent spelled_out = known.within(kept); !spelled_out.empty())
      std::memset(region.masks_to_write(spelled_out.begin), 0xff, spelled_out.size());
  }
  drop({done, region.size});
}

void Memory::repeat(std::uint64_t address, std::uint64_t bytes, std::span<const std::byte> period) {
  const auto [region, offset] = span_of(space_, address, bytes);
  region.wipe();
  repeat_in_pages({region.data + offset, bytes}, period);
  region.mark_stored(offset, bytes);
  if (region.defined == nullptr) return;
  region.known_defined = {offset, offset + bytes};
  region.is_giant = true;
}

void Memory::forget(std::uint64_t address, std::uint64_t bytes) {
  if (bytes == 0) return;
  const auto [region, offset] = span_of(space_, address, bytes);
  region.forget(offset, bytes);
}

bool Memory::byte_states(std::uint64_t address, std::span<ByteState> states) const {
  if (states.empty()) return true;
  const auto [region, offset] = span_of(space_, address, states.size());
  if (region.is_defined(offset, states.size())) {
    std::ranges::fill(states, ByteState::defined);
    return true;
  }
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (region.undefined_bits(offset + i) == 0) {
      states[i] = ByteState::defined;
    } else {
      const bool is_stored = region.origin(offset + i) != no_origin;
      states[i] = is_stored ? ByteState::undefined : ByteState::unwritten;
    }
  }
  return false;
}

std::uint64_t Memory::stored_bytes(std::uint64_t address) const {
  return span_of(space_, address, 0).region.stored_bytes;
}

Fault Memory::explain_undefined(std::uint64_t address) const {
  const auto [region, offset] = span_of(space_, address, 1);
  const std::string byte = fmt::format("byte {} of {}", offset, region.describe());
  const OriginId origin = region.origin(offset);
  if (origin == no_origin) {
    return {.kind = FaultKind::uninitialized,
            .message = byte + " was never written",
            .buffer = region.address};
  }
  const Origins::Source& source = space_.origins.source(origin);
  Fault fault{source.fault_kind(),
              fmt::format("{} was {} from {}{}", byte, is_computed(origin) ? "computed" : "copied",
                          source.noun(), space_.origins.explain(origin)),
              *source.made_at, *source.stored_at};
  if (source.stack != nullptr) {
    fault.kernel = source.stack->back().function;
    fault.stack = *source.stack;
  }
  fault.buffer = space_.origins.buffer(origin);
  return fault;
}

}  // namespace wf::sim
