#include "simulator/instructions/decode/counters.hpp"

#include "simulator/engine/code.hpp"
#include "simulator/engine/float_layout.hpp"
#include "simulator/instructions/decode/lanewise.hpp"

namespace wf::sim {
namespace {

using Class = FloatLayout::Class;

[[gnu::always_inline]] inline void count_select(Registers& registers, const Op& op,
                                                LaneMask lanes) {
  const LaneMask holds = true_lanes(registers.words<bool>(op.source(0))) & lanes;
  registers.count(op.counter + (holds == lanes ? all_jump : holds == 0 ? none_jump : some_jump));
}

void count_any_result(Registers& registers, const Op& op, LaneMask lanes) {
  count_special_values(registers, op.source(0), op.counter, lanes);
}

template <typename Float>
void count_float_result(Registers& registers, const Op& op, LaneMask lanes) {
  if (registers.counter_mask != 0 && any_special<Float>(registers.words<Float>(op.source(0)))) {
    count_any_result(registers, op, lanes);
  }
}

/// `used` masks the halves of a lane that hold numbers.
template <unsigned fraction_bits, std::uint32_t used>
void count_half_result(Registers& registers, const Op& op, LaneMask lanes) {
  using Halves [[gnu::vector_size(sizeof(Words))]] = std::int16_t;
  constexpr std::int16_t exponent_one = 1 << fraction_bits;
  constexpr std::int16_t largest = INT16_MAX - exponent_one;
  const Words words = *reinterpret_cast<const Words*>(registers.words<float>(op.source(0)));
  const auto magnitudes = __builtin_bit_cast(Halves, words & (used & 0x7fff7fff));
  const Halves is_special = (magnitudes < exponent_one) | (magnitudes > largest);
  if (__builtin_reduce_or(magnitudes & is_special) != 0) count_any_result(registers, op, lanes);
}

/// A bit for each `Class` but the ordinary one that the numbers at bit `shift` of `lanes` have.
[[gnu::always_inline]] inline unsigned classes_in(const std::uint32_t* words, FloatLayout layout,
                                                  unsigned shift, LaneMask lanes) {
  using Signed [[gnu::vector_size(sizeof(Words))]] = std::int32_t;
  const std::int32_t least_normal = 1 << layout.fraction_bits;
  const std::int32_t inf = ((1 << layout.exponent_bits) - 1) * least_normal;
  const Signed sizes = __builtin_bit_cast(Signed, *reinterpret_cast<const Words*>(words) >> shift) &
                       (inf | (least_normal - 1));
  const auto bit = [&](const Signed& holds, Class kind) __attribute__((always_inline)) {
    return (true_lanes(&holds) & lanes) != 0 ? 1U << static_cast<unsigned>(kind) : 0;
  };
  return bit(sizes > inf, Class::nan) | bit(sizes == inf, Class::infinite) |
         bit((sizes > 0) & (sizes < least_normal), Class::subnormal);
}

[[gnu::always_inline]] inline void count_classes(const Registers& registers, Slot result,
                                                 std::uint32_t counter, LaneMask lanes) {
  const FloatLayout layout =
      result.type == ptx::Type::f32 ? FloatLayout{8, 23} : *float_layout(result.type);
  unsigned seen = 0;
  if (result.lane_bytes == 8) {
    // A double's upper half has its class, once a bit of it stands for the lower half.
    const auto* halves = registers.words<std::uint32_t>(result);
    std::array<std::uint32_t, warp_size> upper;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      upper[lane] = halves[2 * lane + 1] | (halves[2 * lane] != 0 ? 1 : 0);
    }
    seen = classes_in(upper.data(), {layout.exponent_bits, layout.fraction_bits - 32}, 0, lanes);
  } else {
    for (unsigned i = 0; i < layout.count; ++i) {
      seen |= classes_in(registers.words<std::uint32_t>(result), layout, 16 * i, lanes);
    }
  }
  // Only the first time counts: how many NaNs pass through says nothing new.
  for (unsigned kind = 0; kind < static_cast<unsigned>(Class::ordinary); ++kind) {
    if ((seen >> kind & 1) != 0) registers.counters[(counter + kind) & registers.counter_mask] |= 1;
  }
}

}  // namespace

void count_special_values(const Registers& registers, Slot result, std::uint32_t counter,
                          LaneMask lanes) {
  count_classes(registers, result, counter, lanes);
}

WARPFUZZ_VECTOR_CODE void count_special_values_fast(const Registers& registers, Slot result,
                                                    std::uint32_t counter, LaneMask lanes) {
  count_classes(registers, result, counter, lanes);
}

Handler select_counter(bool is_vector) {
  return is_vector ? vector_handler<count_select> : count_select;
}

Handler result_counter(ptx::Type type) {
  switch (type) {
    case ptx::Type::f16: return count_half_result<10, 0xffff>;
    case ptx::Type::bf16: return count_half_result<7, 0xffff>;
    case ptx::Type::f16x2: return count_half_result<10, 0xffffffff>;
    case ptx::Type::bf16x2: return count_half_result<7, 0xffffffff>;
    case ptx::Type::f32: return count_float_result<float>;
    default: return count_float_result<double>;
  }
}

}  // namespace wf::sim
