#include "simulator/engine/access.hpp"

#include <cstring>

#include "simulator/engine/twins.hpp"
#include "simulator/engine/undefined_flow.hpp"
#include "simulator/memory/digest.hpp"

namespace wf::sim {
namespace {

constexpr std::array<std::uint64_t, 4> ones{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};

std::uint64_t sign_extend(std::uint64_t bits, unsigned bytes) {
  const unsigned unused = 64 - 8 * bytes;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

void spoil(Value& value, const Transaction::Location& location, RacingBytes racing) {
  for (unsigned i = 0; i < location.bytes; ++i) {
    if (!racing.has(location.offset + i)) continue;
    value.is_defined = false;
    value.undefined[location.skipped + i] = 0xff;
    value.origins[location.skipped + i] = racing.origin;
  }
}

/// The last of `lanes` that stores the same sum to the same place as `lane`. Any of their values
/// is right, so all store that one's.
unsigned last_alike(const Warp& warp, const Op& store, LaneMask lanes, unsigned lane) {
  unsigned last = lane;
  for (const unsigned other : EachLane{lanes & ~lanes_below(lane)}) {
    if (((other ^ lane) & ~store.state<Access>().butterfly) == 0 &&
        warp.bits(store.source(0), other) == warp.bits(store.source(0), lane)) {
      last = other;
    }
  }
  return last;
}

}  // namespace

Pointee resolve_local(const Warp& warp, std::uint64_t address) {
  const unsigned depth = addresses::local_depth(address);
  const unsigned index = addresses::local_array(address);
  CallFrame* frame = warp.frame;
  while (frame->depth > depth) frame = frame->caller;
  if (frame->depth != depth || index >= frame->code->locals.size()) return {};
  const LocalArray array = frame->code->locals[index];
  return {&frame->locals, address - addresses::local(depth, index), array.size, array.offset,
          frame->code->local_bytes};
}

std::span<const std::uint64_t> pointers_behind(const Warp& warp, const Op& op) {
  if (warp.frame->caller != nullptr) return {};
  return warp.grid->pointers_behind(op);
}

void leave_to_one_thread(const Warp& warp) {
  warp.checks->findings.stop(warp.grid->unsupported("the order of the launch's blocks matters"));
}

std::uint64_t Value::bits(unsigned offset, unsigned bytes) const {
  std::uint64_t result = 0;
  copy_small(&result, &data[offset], std::min(bytes, 8U));
  return result;
}

Undefined Value::undefined_in(unsigned offset, unsigned bytes) const {
  Undefined result;
  for (unsigned i = 0; !is_defined && i < bytes; ++i) {
    if (undefined[offset + i] == 0) continue;
    result.origin = worse_of(result.origin, origins[offset + i]);
    result.bits |= std::uint64_t{undefined[offset + i]} << (8 * i);
  }
  return result;
}

void Value::set(unsigned offset, unsigned bytes, std::uint64_t bits, Undefined undefined_bits) {
  copy_small(&data[offset], &bits, std::min(bytes, 8U));
  for (unsigned i = 0; (undefined_bits || !is_defined) && i < bytes; ++i) {
    undefined[offset + i] = undefined_bits.bits >> (8 * i);
    origins[offset + i] = undefined_bits.origin;
    is_defined = is_defined && undefined[offset + i] == 0;
  }
}

Transaction::Transaction(Warp& warp, const Op& op, const Access& access, std::uint8_t twins)
    : warp_(warp),
      grid_(*warp.grid),
      checks_(*warp.checks),
      op_(op),
      access_(access),
      context_(warp, op),
      stamp_(checks_.begin_access(context_.place(), access, twins)) {}

std::uint64_t Transaction::address(unsigned lane, Slot base) {
  if (warp_.on_slow_path) require_defined(warp_, op_, base, lane_bit(lane), "decides an address");
  return access_.address(warp_.bits(base, lane));
}

Transaction::Location Transaction::locate(unsigned lane, std::uint64_t address) {
  Pointee target = resolve(warp_, address);
  unsigned bytes = access_.bytes();
  unsigned skipped = 0;
  const bool is_reachable = target.region != nullptr && access_.reaches(*target.region);
  if (!is_reachable || !target.holds(bytes)) {
    checks_.stray_access(context_, access_, lane, address, target);
    skipped = -target.offset < bytes ? -target.offset : 0;
    target.offset += skipped;
    if (!is_reachable || target.offset >= target.size) return {.lane = lane};
    bytes = std::min<std::uint64_t>(bytes - skipped, target.size - target.offset);
  } else if ((address & (bytes - 1)) != 0) {
    checks_.misaligned_access(context_, access_, lane, address, target);
  }
  Region& region = *target.region;
  const Location location{&region,
                          target.offset + target.start + std::uint64_t{lane} * target.lane_stride,
                          lane, bytes, skipped};
  if (!region.is_global()) return location;
  if (region.partition != nullptr &&
      !checks_.partitioned_access(event_of(location), pointers_behind(warp_, op_))) {
    return {.lane = lane};
  }
  grid_.touch(region);
  if (!is_load(access_.kind)) region.prepare_to_store();
  if (access_.kind != AccessKind::store) region.settle_masks();
  return location;
}

void Transaction::finish() {
  checks_.end_access();
  Choices& choices = warp_.executor->choices;
  if (choices.schedule.interleave && is_strong(access_.kind) && choices.toss()) {
    warp_.must_yield = warp_.on_slow_path = true;
  }
}

bool Transaction::may_be_stale(const Location& location) const {
  return is_strong(access_.kind) && warp_.executor->choices.schedule.stale_loads &&
         location.region->is_global() && location.bytes == access_.bytes() && location.bytes <= 8;
}

void Transaction::read_stale(const Location& location, Value& value) {
  Executor& executor = *warp_.executor;
  const std::uint64_t address = location.region->address + location.offset;
  const auto older = executor.store_buffer.older(
      address, location.bytes, value.bits(0, location.bytes), warp_.actor().block);
  if (older && is_load(access_.kind) && executor.choices.toss()) {
    value.set(0, location.bytes, *older);
  } else {
    executor.store_buffer.remove(address);
  }
}

void Transaction::buffer_store(const Location& location, const Value& value) {
  StoreBuffer& buffer = warp_.executor->store_buffer;
  const Region& region = *location.region;
  buffer.remove(region.address + location.offset);
  // An atomic whose result is in hand has been done.
  if (op_.dests != 0 || !region.is_defined(location.offset, location.bytes)) return;
  std::uint64_t old_bits = 0;
  copy_small(&old_bits, region.data + location.offset, location.bytes);
  buffer.add(region.address + location.offset,
             {old_bits, value.bits(0, location.bytes), location.bytes, warp_.actor().block});
}

Value Transaction::read(const Location& location) {
  Value value;
  Region& region = *location.region;
  copy_small(&value.data[location.skipped], region.data + location.offset, location.bytes);
  if (!region.known_defined.covers(location.offset, location.bytes) && checks_.findings.checks()) {
    read_definedness(location, value);
  }
  if (is_strong(access_.kind) && region.can_race()) {
    if (may_be_stale(location)) read_stale(location, value);
    checks_.strong_read(event_of(location), op_.dests != 0);
    if (op_.dests == 0) return value;
    const std::uint64_t seen =
        mix(region.address + location.offset, value.bits(0, access_.bytes()));
    warp_.executor->hang_check.count_poll(warp_, seen, region.is_global());
  }
  return value;
}

void Transaction::read_definedness(const Location& location, Value& value) {
  const Region& region = *location.region;
  std::array<std::uint64_t, 4> masks = ones;
  copy_small(masks.data(), region.defined + location.offset, location.bytes);
  if ((masks[0] & masks[1] & masks[2] & masks[3]) == UINT64_MAX) return;
  OriginId first_read = no_origin;
  OriginId early_read = no_origin;
  for (unsigned i = location.skipped; i < location.skipped + location.bytes; ++i) {
    const std::uint64_t offset = location.offset + i - location.skipped;
    if (value.undefined[i] = region.undefined_bits(offset); value.undefined[i] == 0) continue;
    value.is_defined = false;
    OriginId& origin = value.origins[i] = region.origin(offset);
    if (origin == no_origin || origin == copied_by_host) {
      if (first_read == no_origin) {
        const unsigned stride = region.kind == MemoryKind::local ? region.size / warp_size : 0;
        first_read = checks_.new_origin(
            context_, Origins::Cause::unwritten,
            {warp_.thread(location.lane), region, offset - location.lane * stride});
      }
      origin = first_read;
    } else if (checks_.origins.source(origin).cause == Origins::Cause::async_copy) {
      if (early_read == no_origin) {
        early_read = checks_.early_read(event_of(location), offset, origin);
      }
      origin = early_read;
    }
  }
}

void Transaction::write(const Location& location, const Value& value) {
  Region& region = *location.region;
  const unsigned bytes = location.bytes;
  if (access_.releases) warp_.executor->store_buffer.flush(warp_.actor().block);
  if (may_be_stale(location)) buffer_store(location, value);
  copy_small(region.data + location.offset, &value.data[location.skipped], bytes);
  region.mark_stored(location.offset, bytes);
  if (!region.known_defined.covers(location.offset, bytes)) {
    copy_small(region.masks_to_write(location.offset), ones.data(), bytes);
  }
  if (!value.is_defined) write_undefined(location, value);
  if (is_strong(access_.kind) && region.can_race()) checks_.strong_write(event_of(location));
}

void Transaction::write_undefined(const Location& location, const Value& value) {
  Region& region = *location.region;
  OriginId given = no_origin;
  OriginId stored = no_origin;
  for (unsigned i = location.skipped; i < location.skipped + location.bytes; ++i) {
    if (value.undefined[i] == 0) continue;
    if (is_racing(value.origins[i]) && region.is_global()) {
      checks_.undefined_use(context_, location.lane, value.origins[i], "is stored");
      continue;
    }
    if (std::exchange(given, value.origins[i]) != value.origins[i]) {
      stored = region.is_global() ? grid_.space.origins.stored(given, warp_.place(op_)) : given;
    }
    region.set_undefined(location.offset + i - location.skipped, value.undefined[i], stored);
  }
}

Value Transaction::load(const Location& location) {
  if (location.region == nullptr) return {};
  const RacingBytes racing = checks_.access(event_of(location), stamp_);
  Value value = read(location);
  if (racing.bytes != 0) spoil(value, location, racing);
  return value;
}

void Transaction::store(const Location& location, const Value& value) {
  if (location.region == nullptr) return;
  const RacingBytes racing =
      checks_.access(event_of(location, &value.data[location.skipped]), stamp_);
  if (racing.bytes == 0) {
    write(location, value);
  } else {
    Value spoiled = value;
    spoil(spoiled, location, racing);
    write(location, spoiled);
  }
  ++grid_.progress;
}

Value Transaction::begin_update(const Location& location) { return load(location); }

void Transaction::end_update(const Location& location, const Value& value) {
  if (location.region == nullptr) return;
  if (grid_.is_share() && location.region->is_global()) leave_to_one_thread(warp_);
  Value old;
  copy_small(&old.data[location.skipped], location.region->data + location.offset, location.bytes);
  if (old.data != value.data) ++grid_.progress;
  write(location, value);
}

namespace {

/// The math library indexes its tables with bits of the operand, and so its local arrays on the way
/// for huge operands. Any bits give an index in bounds, so only the result is undefined.
Undefined undefined_lookup(Warp& warp, const Op& load, unsigned lane) {
  const Definedness& undefined = warp.frame->undefined;
  const Undefined index = warp.on_slow_path ? undefined.get(load.source(0), lane) : Undefined{};
  if (!index) return {};
  const Region* region =
      resolve(warp, load.state<Access>().address(warp.bits(load.source(0), lane))).region;
  const bool is_lookup = region != nullptr && (region->kind == MemoryKind::local
                                                   ? has_lane(undefined.on_detour(), lane)
                                                   : region->name.starts_with("__cudart_"));
  return is_lookup ? Undefined{UINT64_MAX, index.origin | computed_flag} : Undefined{};
}

}  // namespace

void load_each_lane(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  const auto& access = op.state<Access>();
  const unsigned size = access.element_bytes;
  Transaction transaction(warp, op, access);
  for (const unsigned lane : EachLane{lanes & access.only}) {
    if (const Undefined result = undefined_lookup(warp, op, lane)) {
      for (unsigned i = 0; i < access.elements; ++i) set_result(warp, op.dest(i), lane, 0, result);
      continue;
    }
    const Value value =
        transaction.load(transaction.locate(lane, transaction.address(lane, op.source(0))));
    for (unsigned i = 0; i < access.elements; ++i) {
      std::uint64_t bits = value.bits(i * size, size);
      Undefined undefined = value.undefined_in(i * size, size);
      if (access.is_signed) {
        bits = sign_extend(bits, size);
        undefined.bits = sign_extend(undefined.bits, size);
      }
      set_result(warp, op.dest(i), lane, bits, undefined);
    }
  }
  transaction.finish();
}

void store_each_lane(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  const auto& access = op.state<Access>();
  const unsigned size = access.element_bytes;
  lanes &= access.only;
  const std::uint8_t twins = twins_of(warp, op, lanes);
  Transaction transaction(warp, op, access, twins);
  for (const unsigned lane : transaction.in_order(first_twins(lanes, twins))) {
    const unsigned from = access.butterfly != 0 ? last_alike(warp, op, lanes, lane) : lane;
    Value value;
    for (unsigned i = 0; i < access.elements; ++i) {
      const Slot source = op.source(1 + i);
      value.set(i * size, size, warp.bits(source, from), warp.frame->undefined.get(source, from));
    }
    transaction.store(transaction.locate(lane, transaction.address(lane, op.source(0))), value);
  }
  transaction.finish();
}

}  // namespace wf::sim
