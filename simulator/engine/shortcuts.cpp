#include "simulator/engine/shortcuts.hpp"

#include <new>
#include <optional>

#include "simulator/engine/elements.hpp"
#include "simulator/engine/span_access.hpp"
#include "simulator/engine/warp_span.hpp"

namespace wf::sim {
namespace {

/// Whether the word of each of `lanes` is `origin + lane * step`.
template <typename Word>
[[gnu::always_inline]] inline bool is_ramp(const Word* words, Word origin, Word step,
                                           LaneMask lanes) {
  using Lanes [[gnu::vector_size(32)]] = Word;
  constexpr unsigned width = sizeof(Lanes) / sizeof(Word);
  using Bits __attribute__((ext_vector_type(width))) = bool;
  const auto difference = [&](unsigned first) __attribute__((always_inline)) {
    Lanes steps;
    for (unsigned i = 0; i < width; ++i) steps[i] = first + i;
    return (*reinterpret_cast<const Lanes*>(words + first) - steps * step) ^ origin;
  };
  if (lanes == all_lanes) [[likely]] {
    Lanes differences{};
#pragma unroll
    for (unsigned first = 0; first < warp_size; first += width) differences |= difference(first);
    return __builtin_reduce_or(differences) == 0;
  }
#pragma unroll
  for (unsigned first = 0; first < warp_size && lanes >> first != 0; first += width) {
    const auto agreeing = __builtin_convertvector(difference(first) == 0, Bits);
    if ((lanes >> first & lanes_below(width) & ~__builtin_bit_cast(std::uint8_t, agreeing)) != 0)
      return false;
  }
  return true;
}

/// Sets the span from its lowest `address`, but for a scattered one's length and distances. Returns
/// whether it may be accessed.
template <MemoryKind kind, Shape shape, unsigned bytes>
[[gnu::always_inline]] inline bool locate(const Warp& warp, LaneMask lanes, std::uint64_t address,
                                          WarpSpan& span) {
  Pointee target;
  if constexpr (kind == MemoryKind::shared) {
    const std::uint64_t generic = addresses::generic_of_shared(address);
    if (const std::uint64_t array = addresses::shared_array(generic);
        array < warp.block->spaced_count) [[likely]] {
      Region& region = warp.block->shared[array];
      target = {&region, generic - region.address, region.size};
    } else if (const Pointee compact = resolve_compact(warp, address); compact.region != nullptr) {
      target = compact;
    } else {
      return false;
    }
  } else {
    Region* region = warp.grid->space.find_in_slots(address);
    if (region == nullptr || region->kind != kind || region->is_freed) [[unlikely]] {
      return false;
    }
    target = {region, address - region->address, region->size};
  }
  span.region = target.region;
  span.offset = target.offset;
  span.kind = kind;
  if (shape != Shape::scattered)
    span.length = shape == Shape::uniform ? bytes : std::popcount(lanes) * bytes;
  span.lanes = lanes;
  span.bytes = bytes;
  span.shape = shape;
  return __builtin_expect(
      target.holds(span.length) && address % bytes == 0 && !warp.checks->needs_lanes(), true);
}

/// Where the first lane's bytes are, or null. With `is_whole`, the lanes are all 32.
template <MemoryKind kind, Shape shape, unsigned bytes, bool is_whole>
[[gnu::always_inline]] inline const std::byte* fetch(Warp& warp, const Op& op, LaneMask lanes,
                                                     std::uint64_t address) noexcept try {
  WarpSpan span;
  Stage unused;
  if (!locate<kind, shape, bytes>(warp, is_whole ? all_lanes : lanes, address, span) ||
      !is_defined(span, shape, unused) ||
      !record<AccessKind::load>(warp, op, op.state<Access>(), span, shape)) {
    return nullptr;
  }
  return span.region->data + span.offset;
} catch (const std::bad_alloc&) {
  return nullptr;
}

template <MemoryKind kind, unsigned bytes, bool is_whole>
[[gnu::always_inline]] inline bool deposit(Warp& warp, const Op& op, LaneMask lanes,
                                           std::uint64_t address, const std::byte* values) noexcept
    try {
  WarpSpan span;
  return locate<kind, Shape::consecutive, bytes>(warp, is_whole ? all_lanes : lanes, address,
                                                 span) &&
         deposit_span<Shape::consecutive>(warp, op, op.state<Access>(), span, values);
} catch (const std::bad_alloc&) {
  return false;
}

/// Only the commonest access, of a word for each of a whole warp's lanes, has those two inline.
template <typename Element, unsigned count>
constexpr bool is_one_word = sizeof(Element) == 4 && count == 1;

template <auto function, typename... Arguments>
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] auto out_of_line(Warp& warp, const Op& op,
                                                        Arguments... arguments) {
  return function(warp, op, arguments...);
}

template <auto function, bool is_inline, typename... Arguments>
[[gnu::always_inline]] inline auto call(Warp& warp, const Op& op, Arguments... arguments) {
  if constexpr (is_inline)
    return function(warp, op, arguments...);
  else
    return out_of_line<function>(warp, op, arguments...);
}

/// The lanes' addresses, of accesses of `bytes`.
template <Addressing addressing, unsigned bytes>
class Addresses {
 public:
  static constexpr MemoryKind kind =
      addressing == Addressing::narrow ? MemoryKind::shared : MemoryKind::device;

  [[gnu::always_inline]] Addresses(const Op& op, LaneMask lanes, const void* bases,
                                   std::uint64_t array)
      : words_(static_cast<const Word*>(bases)),
        lanes_(lanes),
        lane_(__builtin_ctz(lanes)),
        word_(words_[lane_]),
        offset_(op.state<Access>().offset + (is_index ? array : 0)) {}

  [[nodiscard, gnu::always_inline]] std::uint64_t first() const {
    if constexpr (addressing == Addressing::signed_index)
      return offset_ + std::int64_t{static_cast<std::int32_t>(word_)} * bytes;
    return offset_ + std::uint64_t{word_} * (is_index ? bytes : 1);
  }
  [[nodiscard, gnu::always_inline]] bool are_consecutive() const {
    const LaneMask from_first = lanes_ >> lane_;
    if ((from_first & (from_first + 1)) != 0) return false;
    if (words_[last_lane(lanes_)] != word_ + (last_lane(lanes_) - lane_) * step) return false;
    return stays_in_range(step) && is_ramp<Word>(words_, word_ - lane_ * step, step, lanes_);
  }
  [[nodiscard, gnu::always_inline]] bool are_uniform() const {
    return words_[last_lane(lanes_)] == word_ && is_ramp<Word>(words_, word_, 0, lanes_);
  }
  /// The bytes from each lane's address up to the next one's, if all 32 are evenly spaced. Else 0.
  [[nodiscard, gnu::always_inline]] std::uint32_t stride() const {
    constexpr Word longest = 1 << 20;
    const Word each = words_[1] - word_;
    if (lanes_ != all_lanes || each > longest || each % step != 0 || !stays_in_range(each) ||
        !is_ramp<Word>(words_, word_, each, all_lanes)) {
      return 0;
    }
    return each * (bytes / step);
  }
  /// Sets the span's length and distances, and gives the lowest address. Fails for lanes that are
  /// misaligned, or gigabytes apart.
  [[nodiscard, gnu::always_inline]] std::optional<std::uint64_t> scatter(WarpSpan& span) const {
    constexpr std::uint32_t sign = addressing == Addressing::signed_index ? 0x80000000 : 0;
    constexpr std::uint32_t scale = is_index ? bytes : 1;
    const std::uint32_t own = static_cast<std::uint32_t>(word_) ^ sign;
    Words low;
    if constexpr (addressing == Addressing::wide) {
      constexpr auto each_lane = std::make_index_sequence<warp_size>{};
      const auto high = static_cast<std::uint32_t>(word_ >> 32);
      if ((~where(halves_of<1>(words_, each_lane) == high) & lanes_) != 0) return std::nullopt;
      low = halves_of<0>(words_, each_lane);
    } else {
      low = *reinterpret_cast<const Words*>(words_) ^ sign;
    }
    if (lanes_ != all_lanes) low = in_lanes(lanes_) ? low : own;
    const std::uint32_t lowest = __builtin_reduce_min(low);
    const std::uint64_t length = std::uint64_t{__builtin_reduce_max(low) - lowest} * scale + bytes;
    span.distances = (low - lowest) * scale;
    span.length = length;
    if (length > INT32_MAX || (!is_index && where(span.distances % bytes != 0) != 0))
      return std::nullopt;
    return first() - std::uint64_t{own - lowest} * scale;
  }

 private:
  using Word = std::conditional_t<addressing == Addressing::wide, std::uint64_t, std::uint32_t>;
  static constexpr bool is_index = addressing >= Addressing::signed_index;
  static constexpr Word step = is_index ? 1 : bytes;

  /// An index that wraps around leaps to the other end of its range.
  [[nodiscard, gnu::always_inline]] bool stays_in_range(Word each) const {
    const Word rank = addressing == Addressing::signed_index ? word_ ^ 0x80000000 : word_;
    return !is_index || rank <= UINT32_MAX - warp_size * each;
  }

  const Word* words_;
  LaneMask lanes_;
  unsigned lane_;
  Word word_;
  std::uint64_t offset_;
};

/// Puts the lanes' bytes on the stage.
template <Addressing addressing, unsigned bytes>
WARPFUZZ_VECTOR_CODE [[gnu::noinline]] bool fetch_scattered(Warp& warp, const Op& op,
                                                            LaneMask lanes, const void* bases,
                                                            std::uint64_t array,
                                                            Stage& stage) noexcept try {
  const Addresses<addressing, bytes> addresses(op, lanes, bases, array);
  WarpSpan span;
  const auto fetch_from = [&](std::uint64_t lowest,
                              std::uint32_t stride) __attribute__((always_inline)) {
    return locate<decltype(addresses)::kind, Shape::scattered, bytes>(warp, lanes, lowest, span) &&
           is_defined(span, Shape::scattered, stage, stride) &&
           record<AccessKind::load>(warp, op, op.state<Access>(), span, Shape::scattered);
  };
  if (const std::uint32_t stride = bytes == 4 ? addresses.stride() : 0; stride != 0) {
    span.distances = lane_numbers * stride;
    span.length = (warp_size - 1) * stride + bytes;
    return fetch_from(addresses.first(), stride);
  }
  const std::optional<std::uint64_t> lowest = addresses.scatter(span);
  return lowest && fetch_from(*lowest, 0);
} catch (const std::bad_alloc&) {
  return false;
}

template <typename Element, unsigned count, Addressing addressing, bool is_whole>
[[gnu::always_inline]] inline bool load_lanes(Warp& warp, const Op& op, LaneMask lanes,
                                              const void* bases, std::uint64_t array) {
  constexpr unsigned bytes = count * sizeof(Element);
  const Addresses<addressing, bytes> addresses(op, lanes, bases, array);
  constexpr MemoryKind kind = decltype(addresses)::kind;
  constexpr bool is_inline = is_whole && is_one_word<Element, count>;
  if (addresses.are_consecutive()) [[likely]] {
    const std::byte* first = call<fetch<kind, Shape::consecutive, bytes, is_whole>, is_inline>(
        warp, op, lanes, addresses.first());
    if (first == nullptr) return false;
    spread_elements<Element, count>(warp, op, lanes, first - first_lane(lanes) * bytes);
    return true;
  }
  if (!addresses.are_uniform()) {
    Stage stage;
    if (!fetch_scattered<addressing, bytes>(warp, op, lanes, bases, array, stage)) return false;
    spread_elements<Element, count>(warp, op, lanes, &stage);
    return true;
  }
  const std::byte* first = call<fetch<kind, Shape::uniform, bytes, false>, is_inline>(
      warp, op, lanes, addresses.first());
  if (first != nullptr) repeat_elements<Element, count>(warp, op, lanes, first);
  return first != nullptr;
}

template <typename Element, unsigned count, Addressing addressing>
WARPFUZZ_VECTOR_CODE bool load(Warp& warp, const Op& op, LaneMask lanes, const void* bases,
                               std::uint64_t array) noexcept {
  if (lanes == all_lanes) [[likely]] {
    return load_lanes<Element, count, addressing, true>(warp, op, all_lanes, bases, array);
  }
  return load_lanes<Element, count, addressing, false>(warp, op, lanes, bases, array);
}

template <typename Element, unsigned count, Addressing addressing>
WARPFUZZ_VECTOR_CODE bool store(Warp& warp, const Op& op, LaneMask lanes, const void* bases,
                                std::uint64_t array) noexcept {
  constexpr unsigned bytes = count * sizeof(Element);
  const auto store_lanes = [&]<bool is_whole>(LaneMask lanes) __attribute__((always_inline)) {
    const Addresses<addressing, bytes> addresses(op, lanes, bases, array);
    if (!addresses.are_consecutive()) return false;
    Stage stage;
    // A part of a register would lack the slack after it.
    const std::byte* values =
        is_whole && count == 1 && sizeof(Element) >= 4
            ? reinterpret_cast<const std::byte*>(warp.words<Element>(op.slots[1]))
            : join_elements<Element, count>(warp, op, stage);
    constexpr bool is_inline = is_whole && is_one_word<Element, count>;
    return call<deposit<decltype(addresses)::kind, bytes, is_whole>, is_inline>(
        warp, op, lanes, addresses.first(), values);
  };
  return lanes == all_lanes ? store_lanes.template operator()<true>(all_lanes)
                            : store_lanes.template operator()<false>(lanes);
}

template <Addressing addressing>
Shortcut shortcut_by(const Access& access) {
  return with_elements(access, [&]<typename Element, unsigned count>() -> Shortcut {
    if (access.kind == AccessKind::load) return load<Element, count, addressing>;
    return store<std::make_unsigned_t<Element>, count, addressing>;
  });
}

[[gnu::always_inline]] inline bool check_row_update(Warp& warp, const Op& op, LaneMask lanes,
                                                    UpdateTargets& targets) {
  const auto& access = op.state<Access>();
  const Addresses<Addressing::wide, 4> addresses(op, lanes, warp.words<std::uint64_t>(op.source(0)),
                                                 0);
  WarpSpan span;
  if (!addresses.are_consecutive() ||
      !locate<MemoryKind::device, Shape::consecutive, 4>(warp, lanes, addresses.first(), span))
    return false;
  // The row arrives while its records are looked up.
  Prefetcher::fetch(reinterpret_cast<std::uintptr_t>(span.region->data + span.offset), span.length);
  Stage unused;
  if (!is_defined(span, Shape::consecutive, unused) ||
      !record<AccessKind::atomic>(warp, op, access, span, Shape::consecutive))
    return false;
  targets.set(span);
  return true;
}

}  // namespace

WARPFUZZ_VECTOR_CODE bool prepare_row_update(Warp& warp, const Op& op, LaneMask lanes,
                                             UpdateTargets& targets) {
  const auto& access = op.state<Access>();
  if (warp.on_slow_path || access.bytes() != 4 || !access.reaches(MemoryKind::device)) return false;
  const bool is_prepared = lanes == all_lanes ? check_row_update(warp, op, all_lanes, targets)
                                              : check_row_update(warp, op, lanes, targets);
  leave_vector_code();
  return is_prepared;
}

Shortcut shortcut_for(const Access& access, Addressing addressing) {
  const MemoryKind kind =
      addressing == Addressing::narrow ? MemoryKind::shared : MemoryKind::device;
  if (is_strong(access.kind) || !fits_stage(access) || access.only != all_lanes ||
      !access.reaches(kind))
    return nullptr;
  switch (addressing) {
    case Addressing::narrow: return shortcut_by<Addressing::narrow>(access);
    case Addressing::wide: return shortcut_by<Addressing::wide>(access);
    case Addressing::signed_index: return shortcut_by<Addressing::signed_index>(access);
    default: return shortcut_by<Addressing::unsigned_index>(access);
  }
}

}  // namespace wf::sim
