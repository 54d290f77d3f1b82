#include "simulator/exec/coverage.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "simulator/exec/lanewise.hpp"
#include "simulator/exec/module.hpp"

namespace wf::sim {
namespace {

using Class = FloatLayout::Class;

void count_any_result(Registers& registers, const Op& op, LaneMask lanes) {
  count_special_values(registers, op.source(0), op.counter, lanes);
}

template <typename Float>
void count_float_result(Registers& registers, const Op& op, LaneMask lanes) {
  if (any_special<Float>(registers.words<Float>(op.source(0)))) {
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

/// A line's count in one function is that of its most often run basic block.
void add_lines(const FunctionSource& function, std::map<const Place*, std::uint64_t>& totals) {
  std::map<const Place*, std::uint64_t> hits;
  const std::vector<ptx::Instruction>& instructions = function.body.instructions;
  for (std::uint32_t i = 0; i < instructions.size(); ++i) {
    const std::uint64_t block_hits = function.tallies[function.block_of(i)].hits;
    for (const Place* place :
         function.module->users_lines(function.body, instructions[i].location)) {
      hits[place] = std::max(hits[place], block_hits);
    }
  }
  for (const auto& [place, count] : hits) totals[place] += count;
}

}  // namespace

Class FloatLayout::classify(std::uint64_t word, unsigned index) const {
  const std::uint64_t bits = word >> (16 * index);
  const std::uint64_t highest = (std::uint64_t{1} << exponent_bits) - 1;
  const std::uint64_t exponent = bits >> fraction_bits & highest;
  const bool has_fraction = (bits & ((std::uint64_t{1} << fraction_bits) - 1)) != 0;
  if (exponent == highest) return has_fraction ? Class::nan : Class::infinite;
  return exponent == 0 && has_fraction ? Class::subnormal : Class::ordinary;
}

double FloatLayout::value(std::uint64_t word, unsigned index) const {
  const std::uint64_t bits = word >> (16 * index);
  const std::uint64_t one = std::uint64_t{1} << fraction_bits;
  const int exponent = static_cast<int>(bits >> fraction_bits & ((1U << exponent_bits) - 1));
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const auto significand = static_cast<double>(bits % one + (exponent == 0 ? 0 : one));
  double magnitude =
      std::ldexp(significand, std::max(exponent, 1) - bias - static_cast<int>(fraction_bits));
  if (classify(word, index) == Class::nan) return NAN;
  if (classify(word, index) == Class::infinite) magnitude = INFINITY;
  return (bits >> (exponent_bits + fraction_bits) & 1) != 0 ? -magnitude : magnitude;
}

std::optional<FloatLayout> float_layout(ptx::Type type) {
  switch (type) {
    case ptx::Type::f16: return FloatLayout{5, 10};
    case ptx::Type::bf16: return FloatLayout{8, 7};
    case ptx::Type::f16x2: return FloatLayout{5, 10, 2};
    case ptx::Type::bf16x2: return FloatLayout{8, 7, 2};
    case ptx::Type::f32: return FloatLayout{8, 23};
    case ptx::Type::f64: return FloatLayout{11, 52};
    default: return std::nullopt;
  }
}

void count_special_values(const Registers& registers, Slot result, std::uint32_t counter,
                          LaneMask lanes) {
  const FloatLayout layout = *float_layout(result.type);
  unsigned seen = 0;
  for (const unsigned lane : EachLane{lanes}) {
    for (unsigned i = 0; i < layout.count; ++i) {
      seen |= 1U << static_cast<unsigned>(layout.classify(registers.bits(result, lane), i));
    }
  }
  // Only the first time counts: how many NaNs pass through says nothing new.
  for (unsigned kind = 0; kind < static_cast<unsigned>(Class::ordinary); ++kind) {
    if ((seen >> kind & 1) != 0) registers.counters[(counter + kind) & registers.counter_mask] |= 1;
  }
}

void count_select(Registers& registers, const Op& op, LaneMask lanes) {
  const LaneMask holds = true_lanes(registers.words<bool>(op.source(0))) & lanes;
  registers.count(op.counter + (holds == lanes ? 0 : holds == 0 ? 1 : 2));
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

std::vector<LineCoverage> line_coverage(const Program& program) {
  std::map<const Place*, std::uint64_t> totals;
  for (Module* module : program.modules()) {
    if (!module->is_counted()) continue;
    for (std::uint32_t i = 0; i < module->syntax().functions.size(); ++i) {
      if (!module->syntax().functions[i].text.empty()) add_lines(*module->function(i), totals);
    }
  }
  std::vector<LineCoverage> lines;
  lines.reserve(totals.size());
  for (const auto& [place, hits] : totals) lines.push_back({*place, hits});
  std::ranges::sort(lines, {}, [](const LineCoverage& line) {
    return std::tie(line.place.file, line.place.line);
  });
  return lines;
}

}  // namespace wf::sim
