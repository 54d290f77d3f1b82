// atom, red, fence and membar.
#include "simulator/instructions/atomic.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "simulator/engine/whole_warp.hpp"
#include "simulator/instructions/async_access.hpp"
#include "simulator/instructions/cluster.hpp"
#include "simulator/instructions/decode/builder.hpp"
#include "simulator/instructions/float_modifiers.hpp"
#include "simulator/instructions/half_float.hpp"
#include "simulator/instructions/memory_modifiers.hpp"

namespace wf::sim {
namespace {

using ptx::Type;
using std::int32_t;
using std::int64_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

using Operands = AtomicOperands;

uint64_t add(Operands x) { return x.old + x.b; }
uint64_t bit_and(Operands x) { return x.old & x.b; }
uint64_t bit_or(Operands x) { return x.old | x.b; }
uint64_t bit_xor(Operands x) { return x.old ^ x.b; }
uint64_t exchange(Operands x) { return x.b; }
uint64_t compare_and_swap(Operands x) { return x.old == x.b ? x.c : x.old; }
uint64_t increment(Operands x) { return x.old >= x.b ? 0 : x.old + 1; }
uint64_t decrement(Operands x) { return x.old == 0 || x.old > x.b ? x.b : x.old - 1; }

template <typename T>
uint64_t minimum(Operands x) {
  return std::min(static_cast<T>(x.old), static_cast<T>(x.b));
}
template <typename T>
uint64_t maximum(Operands x) {
  return std::max(static_cast<T>(x.old), static_cast<T>(x.b));
}

/// Flushes subnormals in global memory and keeps them in shared memory.
uint64_t add_f32(Operands x) {
  const auto flushed = [&](uint32_t bits) {
    return x.is_global && (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits;
  };
  const float sum = from_word<float>(flushed(x.old)) + from_word<float>(flushed(x.b));
  return std::isnan(sum) ? 0x7fffffff : flushed(to_word(sum));
}

uint64_t add_f64(Operands x) {
  const double sum = from_word<double>(x.old) + from_word<double>(x.b);
  return std::isnan(sum) ? 0xfff8000000000000 : to_word(sum);
}

/// A float has over twice a half's digits, so rounding twice is rounding once.
template <typename Half>
uint64_t add_halves(Operands x) {
  const auto sum = [&](unsigned shift) {
    return Half::narrow(Half::widen(x.old >> shift) + Half::widen(x.b >> shift)) << shift;
  };
  return sum(0) | sum(16);
}

template <typename Half, bool is_max>
uint64_t extreme_halves(Operands x) {
  const auto extreme = [&](unsigned shift) {
    const float value = extremum<is_max>(Half::widen(x.old >> shift), Half::widen(x.b >> shift));
    return Half::narrow(value) << shift;
  };
  return extreme(0) | extreme(16);
}

/// How the bytes of the new value depend on undefined ones.
enum class Dependence : std::uint8_t { whole, halves, bits_unless_zero, bits_unless_one, none };

Undefined undefined_result(Dependence dependence, Operands x, Undefined old, Undefined given) {
  if (dependence == Dependence::none) return given;
  uint64_t bits = old.bits | given.bits;
  const OriginId origin =
      worse_of(old ? old.origin : no_origin, given ? given.origin : no_origin) | computed_flag;
  switch (dependence) {
    case Dependence::bits_unless_zero: bits &= (x.old | old.bits) & (x.b | given.bits); break;
    case Dependence::bits_unless_one: bits &= (~x.old | old.bits) & (~x.b | given.bits); break;
    case Dependence::halves:
      bits = ((bits & 0xffff) != 0 ? 0xffff : 0) | (bits > 0xffff ? 0xffff0000 : 0);
      break;
    default: bits = bits != 0 ? UINT64_MAX : 0;
  }
  return {bits, origin};
}

/// The op's sources are the address's base, b and c. It has a destination only if that is used.
void update_each_lane(Warp& warp, const Op& op, LaneMask lanes, Combine combine) {
  const auto& access = op.state<Access>();
  const unsigned bytes = access.bytes();
  const uint64_t used = bits_of(op.source(1).type);
  const Definedness& undefined = warp.frame->undefined;
  Transaction transaction(warp, op, access);
  for (const unsigned lane : transaction.in_order(lanes)) {
    const auto location = transaction.locate(lane, transaction.address(lane, op.source(0)));
    const Value old = transaction.begin_update(location);
    const Operands x{old.bits(0, bytes), warp.bits(op.source(1), lane) & used,
                     warp.bits(op.source(2), lane) & used,
                     location.region != nullptr && location.region->is_global()};
    Undefined given = undefined.get(op.source(1), lane);
    if (!given) given = undefined.get(op.source(2), lane);
    Value updated;
    updated.set(
        0, bytes, combine(x),
        undefined_result(Dependence{access.operation}, x, old.undefined_in(0, bytes), given));
    transaction.end_update(location, updated);
    if (op.dests != 0) set_result(warp, op.dest(), lane, x.old, old.undefined_in(0, bytes));
  }
  transaction.finish();
}

/// Updates memory for lanes whose results nobody reads. Returns whether that changed it.
template <typename Word, Combine combine>
bool reduce(std::byte* first, const LaneWord<Word>* values, const uint32_t* distances,
            LaneMask lanes, bool is_global) {
  Word changes = 0;
  const auto updated = [&](Word old, std::size_t lane) {
    const auto result =
        static_cast<Word>(combine({old, static_cast<Word>(values[lane]), 0, is_global}));
    changes |= result ^ old;
    return result;
  };
  if (distances != nullptr) {
    for (const unsigned lane : EachLane{lanes}) {
      Word& memory = *reinterpret_cast<Word*>(first + distances[lane]);
      memory = updated(memory, lane);
    }
    return changes != 0;
  }
  // Lanes that cannot meet make a loop that vectorizes.
  auto* words = reinterpret_cast<Word*>(first);
  if (lanes == all_lanes) {
    Word results[warp_size];
    for (unsigned lane = 0; lane < warp_size; ++lane) results[lane] = updated(words[lane], lane);
    std::memcpy(words, results, sizeof results);
    return changes != 0;
  }
  const unsigned lowest = first_lane(lanes);
  const std::size_t count = last_lane(lanes) + 1 - lowest;
  for (std::size_t i = 0; i < count; ++i) words[i] = updated(words[i], lowest + i);
  return changes != 0;
}

template <typename Word, Combine combine>
void run_reduction(Warp& warp, const Op& op, LaneMask lanes, const UpdateTargets& targets) {
  const Region& region = *targets.region;
  const auto* values = warp.words<Word>(op.source(1));
  const uint32_t* distances = targets.is_consecutive ? nullptr : targets.distances.data();
  if (!warp.grid->is_share() || !region.is_global()) {
    if (reduce<Word, combine>(targets.first, values, distances, lanes, region.is_global()))
      ++warp.grid->progress;
    return;
  }
  const auto apply = [](std::byte* first, const void* kept, const uint32_t* apart, LaneMask which) {
    reduce<Word, combine>(first, static_cast<const LaneWord<Word>*>(kept), apart, which, true);
  };
  const std::span words(reinterpret_cast<const uint32_t*>(values), warp_size * sizeof *values / 4);
  const uint64_t address = region.address + (targets.first - region.data);
  if (!warp.grid->reductions->add({apply, address, sizeof(Word), warp.actor().block, lanes}, words,
                                  distances))
    leave_to_one_thread(warp);
  ++warp.grid->progress;
}

/// Returns a digest of the old values.
template <typename Word, Combine combine>
uint64_t run_exchange(Warp& warp, const Op& op, LaneMask lanes, const UpdateTargets& targets) {
  const bool is_global = targets.region->is_global();
  if (is_global && warp.grid->is_share()) leave_to_one_thread(warp);
  const auto* b = warp.words<Word>(op.source(1));
  const auto* c = warp.words<Word>(op.source(2));
  LaneWord<Word> unread[warp_size];
  auto* olds = op.dests != 0 ? warp.words<Word>(op.dest()) : unread;
  auto seen = reinterpret_cast<uint64_t>(targets.first);
  Word changes = 0;
  for (const unsigned lane : EachLane{lanes}) {
    Word& memory = *reinterpret_cast<Word*>(targets.of(lane));
    const Word old = memory;
    memory = combine({old, static_cast<Word>(b[lane]), static_cast<Word>(c[lane]), is_global});
    changes |= memory ^ old;
    seen = std::rotl(seen, 7) ^ old;
    olds[lane] = old;
  }
  if (changes != 0) ++warp.grid->progress;
  return seen;
}

template <typename Word, Combine combine>
void run_atomic(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  UpdateTargets targets;
  if (!prepare_whole_warp_update(warp, op, lanes, targets)) {
    return update_each_lane(warp, op, lanes, combine);
  }
  uint64_t seen = 0;
  if (op.dests == 0 && combine != compare_and_swap) {
    run_reduction<Word, combine>(warp, op, lanes, targets);
  } else {
    seen = run_exchange<Word, combine>(warp, op, lanes, targets);
  }
  finish_whole_warp_update(warp, op, lanes, targets);
  if (op.dests != 0) warp.executor->hang_check.count_poll(warp, seen, targets.region->is_global());
}

struct Atomic {
  std::string_view name;
  std::initializer_list<Type> types;
  Handler run;
  Combine combine;
  Dependence dependence;
};

template <typename Word, Combine combine>
constexpr Atomic row(std::string_view name, const std::initializer_list<Type>& types,
                     Dependence dependence = Dependence::whole) {
  return {name, types, run_atomic<Word, combine>, combine, dependence};
}

std::optional<Atomic> find_operation(std::string_view name, Type type) {
  using enum Type;
  const auto find = [&](std::initializer_list<Atomic> table) -> std::optional<Atomic> {
    for (const Atomic& operation : table) {
      if (operation.name == name && std::ranges::count(operation.types, type) != 0)
        return operation;
    }
    return std::nullopt;
  };
  return find({
      row<uint32_t, add>("add", {u32, s32}),
      row<uint64_t, add>("add", {u64, s64}),
      row<uint32_t, add_f32>("add", {f32}),
      row<uint64_t, add_f64>("add", {f64}),
      row<uint16_t, add_halves<F16>>("add", {f16}),
      row<uint16_t, add_halves<Bf16>>("add", {bf16}),
      row<uint32_t, add_halves<F16>>("add", {f16x2}, Dependence::halves),
      row<uint32_t, add_halves<Bf16>>("add", {bf16x2}, Dependence::halves),
      row<uint16_t, extreme_halves<F16, false>>("min", {f16}),
      row<uint16_t, extreme_halves<F16, true>>("max", {f16}),
      row<uint16_t, extreme_halves<Bf16, false>>("min", {bf16}),
      row<uint16_t, extreme_halves<Bf16, true>>("max", {bf16}),
      row<uint32_t, extreme_halves<F16, false>>("min", {f16x2}, Dependence::halves),
      row<uint32_t, extreme_halves<F16, true>>("max", {f16x2}, Dependence::halves),
      row<uint32_t, extreme_halves<Bf16, false>>("min", {bf16x2}, Dependence::halves),
      row<uint32_t, extreme_halves<Bf16, true>>("max", {bf16x2}, Dependence::halves),
      row<uint32_t, increment>("inc", {u32}),
      row<uint32_t, decrement>("dec", {u32}),
      row<uint32_t, minimum<uint32_t>>("min", {u32}),
      row<uint32_t, minimum<int32_t>>("min", {s32}),
      row<uint64_t, minimum<uint64_t>>("min", {u64}),
      row<uint64_t, minimum<int64_t>>("min", {s64}),
      row<uint32_t, maximum<uint32_t>>("max", {u32}),
      row<uint32_t, maximum<int32_t>>("max", {s32}),
      row<uint64_t, maximum<uint64_t>>("max", {u64}),
      row<uint64_t, maximum<int64_t>>("max", {s64}),
      row<uint32_t, bit_and>("and", {b32}, Dependence::bits_unless_zero),
      row<uint64_t, bit_and>("and", {b64}, Dependence::bits_unless_zero),
      row<uint32_t, bit_or>("or", {b32}, Dependence::bits_unless_one),
      row<uint64_t, bit_or>("or", {b64}, Dependence::bits_unless_one),
      row<uint32_t, bit_xor>("xor", {b32}),
      row<uint64_t, bit_xor>("xor", {b64}),
      row<uint32_t, exchange>("exch", {b32}, Dependence::none),
      row<uint64_t, exchange>("exch", {b64}, Dependence::none),
      row<uint16_t, compare_and_swap>("cas", {b16}),
      row<uint32_t, compare_and_swap>("cas", {b32}),
      row<uint64_t, compare_and_swap>("cas", {b64}),
  });
}

void run_combine(Registers& registers, const Op& op, LaneMask lanes) {
  const uint64_t used = bits_of(op.dest().type);
  for (const unsigned lane : EachLane{lanes}) {
    const auto source = [&](unsigned i) { return registers.bits(op.source(i), lane) & used; };
    registers.set_bits(op.dest(), lane,
                       op.state<Combine>()({source(0), source(1), source(2), false}));
  }
}

/// The mutant of an atomic that has lost its atomicity.
void emit_plain_update(Decoder& d, const Address& address, Combine combine, Slots dests, Slot b,
                       Slot c) {
  const Slot old = d.temporary(b.type);
  const Slot updated = d.temporary(b.type);
  d.load(address, b.type, {old});
  d.emit(run_combine, {updated}, {old, b, c}, {}, combine);
  d.store(address, b.type, {updated});
  if (!dests.empty()) d.copy(dests[0], old);
}

/// Reports the lanes whose vector is misaligned, though each of its elements may be aligned.
void run_alignment_check(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  const auto& access = op.state<Access>();
  Transaction transaction(warp, op, access);
  for (const unsigned lane : EachLane{lanes}) {
    const uint64_t address = transaction.address(lane, op.source(0));
    if (address % access.bytes() != 0) transaction.locate(lane, address);
  }
}

/// Each element is an atomic of its own. `first` is the index of the address among the operands.
void emit_vector_update(Decoder& d, std::size_t first, Handler run, Slot base, Access access,
                        Type type, unsigned length) {
  const std::vector<Slot> values = d.sources(first + 1, type);
  const std::vector<Slot> dests = first == 1 ? d.dests(0, type) : std::vector<Slot>{};
  if (values.size() != length || (first == 1 && dests.size() != length)) d.reject();
  if (!is_half(type) && type != Type::f32) d.reject();
  access.reachable &= ~(1U << static_cast<unsigned>(MemoryKind::shared));
  Access whole = access;
  whole.elements = length;
  if (whole.bytes() > 16) d.reject();
  d.builder().push_own(Flow::plain, run_alignment_check, {}, {base}, whole);
  std::vector<Slot> olds;
  for (const Slot value : values) {
    if (first == 1) olds.push_back(d.temporary(type));
    d.builder().push_own(Flow::plain, run, std::span<const Slot>(olds).last(first),
                         {base, value, value}, access);
    access.offset += access.element_bytes;
  }
  for (std::size_t i = 0; i < olds.size(); ++i) d.copy(dests[i], olds[i]);
}

/// exch and cas on 128 bits. After the base, the sources are the halves of b, and then of any c.
void run_quadword_update(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  Transaction transaction(warp, op, op.state<Access>());
  for (const unsigned lane : transaction.in_order(lanes)) {
    const auto operand = [&](unsigned first) {
      Value value;
      for (unsigned half = 0; half < 2; ++half) {
        const Slot slot = op.source(first + half);
        value.set(8 * half, 8, warp.bits(slot, lane), warp.frame->undefined.get(slot, lane));
      }
      return value;
    };
    const auto location = transaction.locate(lane, transaction.address(lane, op.source(0)));
    const Value old = transaction.begin_update(location);
    const bool swaps = op.sources == 3 || old.data == operand(1).data;
    transaction.end_update(location, swaps ? operand(op.sources - 2) : old);
    for (unsigned half = 0; half < 2; ++half) {
      set_result(warp, op.dest(half), lane, old.bits(8 * half, 8), old.undefined_in(8 * half, 8));
    }
  }
  transaction.finish();
}

void emit_quadword_update(Decoder& d, Slot base, Access access) {
  access.elements = 2;
  std::vector<Slot> sources{base};
  for (std::size_t i = 2; i < d.operand_count(); ++i) {
    for (const Slot half : d.sources(i, Type::b64)) sources.push_back(half);
  }
  const std::vector<Slot> dests = d.dests(0, Type::b64);
  const bool compares = access.kind == AccessKind::compare_and_swap;
  if (dests.size() != 2 || sources.size() != (compares ? 5 : 3)) d.reject();
  d.builder().push_own(Flow::plain, run_quadword_update, dests, sources, access);
}

void decode_atomic(Decoder& d) {
  if (d.opcode() == "red" && d.take("async")) return decode_async_store(d);
  const MemoryOrder order = take_memory_order(d);
  const bool is_mutant = d.take("made plain");
  take_cache_hints(d);
  d.take("noftz");
  const ptx::Space space = d.take_space();
  const auto [type, length] = take_elements_moved(d);
  const std::string_view name = d.take_prefixed("").value_or("");
  const std::optional<Atomic> operation = find_operation(name, type);
  if (!operation) d.reject();

  const std::size_t first = d.opcode() == "atom" ? 1 : 0;
  const Address address = d.address(first, space);
  Access access = make_access(
      d, address, name == "cas" ? AccessKind::compare_and_swap : AccessKind::atomic, type);
  access.scope = address.space == ptx::Space::shared && !order.releases && !order.acquires
                     ? Scope::device
                     : order.scope;
  access.releases = order.releases;
  access.acquires = order.acquires;
  access.operation = static_cast<std::uint8_t>(operation->dependence);
  emit_async_check(d, access, address.base);
  if (length > 1 && type == Type::b64 && (name == "exch" || name == "cas")) {
    return emit_quadword_update(d, address.base, access);
  }
  if (length > 1) {
    return emit_vector_update(d, first, operation->run, address.base, access, type, length);
  }

  std::vector<Slot> dests;
  if (first == 1 && d.builder().mentions_of(d.operand(0)) > 1) dests.push_back(d.dest(0, type));
  const Slot b = d.source(first + 1, type);
  const Slot c = name == "cas" ? d.source(first + 2, type) : b;
  if (is_mutant) return emit_plain_update(d, address, operation->combine, dests, b, c);
  d.builder().push_own(Flow::plain, operation->run, dests, {address.base, b, c}, access);
}

void run_fence(Registers& registers, const Op& op, LaneMask /*lanes*/) {
  const auto& order = op.state<MemoryOrder>();
  Warp& warp = warp_of(registers);
  warp.checks->fence(order.scope, order.acquires, order.releases);
  if (order.releases && order.scope == Scope::device) {
    warp.executor->store_buffer.flush(warp.actor().block);
  }
}

void run_proxy_fence(Registers& registers, const Op& /*op*/, LaneMask /*lanes*/) {
  Warp& warp = warp_of(registers);
  if (warp.block->cluster == nullptr) return;
  for (ClusterMember& member : warp.block->cluster->members) member.proxies.fence(*warp.checks);
}

/// Only the asynchronous proxy's view of shared memory is checked.
void decode_proxy_fence(Decoder& d) {
  take_memory_order(d);
  d.take_prefixed("sync_restrict::");
  if (d.take_one_of({"alias", "tensormap::generic"})) return;
  if (!d.take_one_of({"async", "async::generic"})) d.reject();
  if (d.take_space() != ptx::Space::global)
    d.builder().push_own(Flow::plain, run_proxy_fence, {}, {});
}

void decode_fence(Decoder& d) {
  if (d.take("proxy")) return decode_proxy_fence(d);
  d.take_one_of({"gl", "mbarrier_init"});
  d.take_prefixed("sync_restrict::");
  MemoryOrder order = take_memory_order(d);
  if (!order.acquires && !order.releases) order.acquires = order.releases = true;
  d.builder().push_own(Flow::plain, run_fence, {}, {}, order);
}

const Family atomics{{"atom", "red"}, decode_atomic};
const Family fences{{"fence", "membar"}, decode_fence};

}  // namespace

BulkUpdate BulkUpdate::find(std::string_view name, Type type) {
  const std::optional<Atomic> operation = find_operation(name, type);
  return {operation ? operation->combine : nullptr, static_cast<unsigned>(ptx::size_of(type))};
}

void BulkUpdate::apply(Transaction& transaction, const Transaction::Location& location,
                       const Value& value) const {
  if (combine == nullptr) return transaction.store(location, value);
  Value updated = transaction.begin_update(location);
  for (unsigned at = 0; at < location.skipped + location.bytes; at += element_bytes) {
    const AtomicOperands x{updated.bits(at, element_bytes), value.bits(at, element_bytes), 0, true};
    updated.set(at, element_bytes, combine(x),
                undefined_result(Dependence::whole, x, updated.undefined_in(at, element_bytes),
                                 value.undefined_in(at, element_bytes)));
  }
  transaction.end_update(location, updated);
}

}  // namespace wf::sim
