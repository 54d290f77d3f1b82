// A decoded instruction and the registers that it works on.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "simulator/engine/primitive.hpp"
#include "simulator/ptx/lanes.hpp"
#include "simulator/ptx/type.hpp"

namespace wf::sim {

enum class Bank : std::uint8_t {
  frame,     ///< The registers of one call.
  constant,  ///< Immediates, addresses and kernel parameters, alike in every warp of a launch.
  thread,    ///< %tid and %laneid.
  block,     ///< %ctaid.
};

/// Where an operand's 32 lanes lie, side by side.
///
/// A lane has 8 bytes for a 64-bit type and 4 for any other. The bits above an 8- or 16-bit value
/// are unspecified. A predicate is 0 or 0xffffffff.
struct Slot {
  std::uint32_t offset = 0;
  Bank bank = Bank::frame;
  ptx::Type type = ptx::Type::b32;
  std::uint8_t lane_bytes = 4;
  bool is_last_use = false;  ///< No later op reads what the register holds after this one.
};

/// The unsigned integer that holds a `T` in a register.
template <typename T>
using LaneWord = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <typename T>
[[gnu::always_inline]] inline T from_word(LaneWord<T> word) {
  if constexpr (std::is_same_v<T, bool>) {
    return word != 0;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(word);
  } else {
    return static_cast<T>(word);
  }
}

/// A signed value is sign-extended, as a wider destination register requires.
template <typename T>
[[gnu::always_inline]] inline LaneWord<T> to_word(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? ~0U : 0U;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<LaneWord<T>>(value);
  } else {
    return static_cast<LaneWord<T>>(value);
  }
}

struct Op;

/// The registers that one warp sees. `T` is bool, an integer, float or double.
struct Registers {
  std::array<std::byte*, 4> banks{};
  /// Lanes that have exited or never existed. Their registers may be overwritten.
  LaneMask gone = 0;
  /// Whether every op needs more than its handler: some register is undefined, or we trace.
  bool on_slow_path = false;
  /// The fuzzer's coverage counters, and one less than their number.
  std::uint8_t* counters = nullptr;
  std::uint32_t counter_mask = 0;

  template <typename T>
  [[nodiscard]] LaneWord<T>* words(Slot slot) const {
    return reinterpret_cast<LaneWord<T>*>(banks[static_cast<unsigned>(slot.bank)] + slot.offset);
  }
  template <typename T>
  [[nodiscard]] T get(Slot slot, unsigned lane) const {
    return from_word<T>(words<T>(slot)[lane]);
  }
  template <typename T>
  void set(Slot slot, unsigned lane, T value) {
    words<T>(slot)[lane] = to_word(value);
  }
  /// A lane of either width, zero-extended.
  [[nodiscard]] std::uint64_t bits(Slot slot, unsigned lane) const {
    return slot.lane_bytes == 8 ? get<std::uint64_t>(slot, lane) : get<std::uint32_t>(slot, lane);
  }
  void set_bits(Slot slot, unsigned lane, std::uint64_t bits) {
    if (slot.lane_bytes == 8) {
      set(slot, lane, bits);
    } else {
      set(slot, lane, static_cast<std::uint32_t>(bits));
    }
  }
  void count(std::uint32_t counter) const {
    std::uint8_t& hits = counters[counter & counter_mask];
    hits += hits != UINT8_MAX ? 1 : 0;
  }
};

struct Site;

/// Runs `op` in `lanes`, which is never empty, and leaves the other lanes' registers alone, but
/// for `Registers::gone` and `Op::spare_lanes`. A destination may be the same register as a source,
/// so a handler reads before it writes.
using Handler = void (*)(Registers& registers, const Op& op, LaneMask lanes);

/// The handler that runs `body` as vector code.
template <Handler body>
WARPFUZZ_VECTOR_CODE void vector_handler(Registers& registers, const Op& op, LaneMask lanes) {
  body(registers, op, lanes);
  leave_vector_code();
}

/// How undefined bits in the sources reach the destinations.
enum class Spread : std::uint8_t {
  /// Any undefined bit spoils the lane's whole result. Where every operand has a packed 16-bit
  /// type, it spoils only its own half.
  all,
  /// It spoils its own place and those above: add, sub, neg.
  upward,
  /// Like `upward` for `a * b + c`, where low zeros of one factor are low zeros of the product.
  product,
  /// Each result bit depends on the same bit of up to three sources: and, or, xor, not, lop3, on
  /// predicates too. A bit that the defined sources decide is defined.
  bitwise,
  /// The op only moves, repeats or drops bits, between lanes too: mov, shifts, prmt, bfe, bfi,
  /// brev, integer cvt. Its handler is run on the masks of undefined bits, so all-zero data must
  /// give zero. Sources named in `Traits::controls` keep their values, and must be defined.
  moves,
  /// `d = c ? a : b` with the sources a, b and the predicate c. Also counted as coverage.
  select,
  /// Like `moves`, with `Traits::shadow` run in place of the handler. The result counts as
  /// computed.
  custom,
  /// The handler sees to it. For memory and warp instructions.
  own,
};

struct Traits {
  Spread spread = Spread::all;
  std::uint32_t controls = 0;  ///< Bit i stands for source i.
  Handler shadow = nullptr;
  Primitive primitive;

  [[nodiscard]] constexpr Traits as(Primitive computed) const {
    return {spread, controls, shadow, computed};
  }
};

/// What the dispatch loop has to do besides calling the handler.
enum class Flow : std::uint8_t {
  plain,
  guarded,
  branch,   ///< Ends a basic block.
  control,  ///< May change which lanes run next, or where.
};

struct alignas(64) Op {
  static constexpr std::size_t state_bytes = 24;

  Handler run = nullptr;
  const Slot* slots = nullptr;  ///< Destinations, then sources.
  std::uint16_t dests = 0;
  std::uint16_t sources = 0;
  Flow flow = Flow::plain;
  bool is_guarded = false;  ///< The guard follows the sources in `slots`.
  bool guard_negated = false;
  std::uint32_t counter = 0;  ///< The first of this op's coverage counters.
  /// All lanes if no idle lane can need what its destinations hold, which spares blending them.
  LaneMask spare_lanes = 0;
  const Site* site = nullptr;
  alignas(8) std::array<std::byte, state_bytes> state_storage{};

  [[nodiscard]] Slot dest(unsigned i = 0) const { return slots[i]; }
  [[nodiscard]] Slot source(unsigned i) const { return slots[dests + i]; }
  [[nodiscard]] Slot guard() const { return slots[dests + sources]; }
  [[nodiscard]] std::span<const Slot> all_slots() const {
    return {slots, dests + sources + (is_guarded ? 1U : 0U)};
  }
  /// What was given to `Decoder::emit`.
  template <typename State>
  [[nodiscard]] const State& state() const {
    return *reinterpret_cast<const State*>(state_storage.data());
  }
};

}  // namespace wf::sim
