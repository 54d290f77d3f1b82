// Handlers made from a function of one lane's values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "simulator/engine/op.hpp"

namespace wf::sim {

/// Counts, as coverage, a NaN, inf or subnormal in `lanes` of a floating-point `result`.
void count_special_values(const Registers& registers, Slot result, std::uint32_t counter,
                          LaneMask lanes);
WARPFUZZ_VECTOR_CODE void count_special_values_fast(const Registers& registers, Slot result,
                                                    std::uint32_t counter, LaneMask lanes);

/// Whether any of 32 floats, given as bits, is a NaN, an inf or a subnormal.
template <typename Float>
[[gnu::always_inline]] inline bool any_special(const LaneWord<Float>* words) {
  using Word = LaneWord<Float>;
  using Signed = std::make_signed_t<Word>;
  constexpr Word exponent_one = Word{1} << (std::numeric_limits<Float>::digits - 1);
  constexpr Word magnitude = ~Word{0} >> 1;
  Word found = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    // Adding one to the exponent turns all ones into a negative number, and zero into one.
    const auto moved = static_cast<Signed>((words[lane] & magnitude) + exponent_one);
    found |= moved < static_cast<Signed>(2 * exponent_one) ? words[lane] & magnitude : 0;
  }
  return found != 0;
}

template <typename Function, typename Call = decltype(&Function::operator())>
struct Lanewise;

/// `Result` is a lane's value, or a std::pair of them for two destinations.
template <typename Function, typename Result, typename... Args>
struct Lanewise<Function, Result (Function::*)(Args...) const> {
  static constexpr bool is_pair = !std::is_arithmetic_v<Result>;
  static constexpr unsigned dests = is_pair ? 2 : 1;
  static constexpr unsigned sources = sizeof...(Args);
  static constexpr bool counts_specials = std::is_floating_point_v<Result>;

  /// Bit i is set when operand i has 8-byte lanes.
  static constexpr std::uint32_t wide_operands() {
    std::uint32_t wide = 0;
    unsigned index = 0;
    const auto add = [&](std::size_t bytes) { wide |= (bytes == 8 ? 1U : 0U) << index++; };
    if constexpr (is_pair) {
      add(sizeof(typename Result::first_type));
      add(sizeof(typename Result::second_type));
    } else {
      add(sizeof(Result));
    }
    (add(sizeof(Args)), ...);
    return wide;
  }

  static void portable(Registers& registers, const Op& op, LaneMask lanes) {
    each_lane(registers, op, lanes, std::index_sequence_for<Args...>{});
  }

  /// The body of a `vector_handler`.
  WARPFUZZ_VECTOR_CODE [[gnu::always_inline]] static void vector(Registers& registers, const Op& op,
                                                                 LaneMask lanes) {
    if (whole_warp(registers, op, lanes, std::index_sequence_for<Args...>{})) [[unlikely]] {
      count_special_values_fast(registers, op.slots[0], op.counter, lanes);
    }
  }

 private:
  template <std::size_t... index>
  [[gnu::always_inline]] static void each_lane(Registers& registers, const Op& op, LaneMask lanes,
                                               std::index_sequence<index...>) {
    const Function function = op.state<Function>();
    for (LaneMask rest = lanes; rest != 0; rest &= rest - 1) {
      const unsigned lane = first_lane(rest);
      const Result result = function(registers.get<Args>(op.slots[dests + index], lane)...);
      if constexpr (is_pair) {
        registers.set(op.slots[0], lane, result.first);
        registers.set(op.slots[1], lane, result.second);
      } else {
        registers.set(op.slots[0], lane, result);
      }
    }
    if constexpr (counts_specials) {
      if (op.counter != 0) count_special_values(registers, op.slots[0], op.counter, lanes);
    }
  }

  /// Returns whether there may be special values to count.
  template <std::size_t... index>
  [[gnu::always_inline]] static bool whole_warp(Registers& registers, const Op& op, LaneMask lanes,
                                                std::index_sequence<index...>) {
    const Function function = op.state<Function>();
    [[maybe_unused]] const void* in[] = {registers.words<Args>(op.slots[dests + index])...,
                                         nullptr};
    const auto compute = [&](unsigned lane) {
      return function(from_word<Args>(static_cast<const LaneWord<Args>*>(in[index])[lane])...);
    };
    if constexpr (is_pair) {
      using First = typename Result::first_type;
      using Second = typename Result::second_type;
      LaneWord<First> first[warp_size];
      LaneWord<Second> second[warp_size];
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        const Result result = compute(lane);
        first[lane] = to_word(result.first);
        second[lane] = to_word(result.second);
      }
      write_lanes(registers.words<First>(op.slots[0]), first, lanes,
                  registers.gone | op.spare_lanes);
      write_lanes(registers.words<Second>(op.slots[1]), second, lanes,
                  registers.gone | op.spare_lanes);
    } else {
      LaneWord<Result> out[warp_size];
      for (unsigned lane = 0; lane < warp_size; ++lane) out[lane] = to_word(compute(lane));
      write_lanes(registers.words<Result>(op.slots[0]), out, lanes,
                  registers.gone | op.spare_lanes);
      if constexpr (counts_specials) {
        return op.counter != 0 && registers.counter_mask != 0 && any_special<Result>(out);
      }
    }
    return false;
  }
};

}  // namespace wf::sim
