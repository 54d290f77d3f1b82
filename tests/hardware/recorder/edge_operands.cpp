#include "tests/hardware/recorder/edge_operands.hpp"

#include <random>

namespace wf::recorder {
namespace {

using Values = std::vector<std::uint64_t>;

std::uint64_t low_ones(unsigned bits) { return ~std::uint64_t{0} >> (64 - bits); }

Values integer_edges(unsigned bits) {
  const std::uint64_t ones = low_ones(bits);
  const std::uint64_t max = ones >> 1;
  Values values{0,
                1,
                ones,
                max + 1,
                max,
                31,
                32,
                8,
                2,
                3,
                7,
                16,
                33,
                63,
                64,
                127,
                128,
                255,
                256,
                0x7FFF,
                0x8000,
                0xFFFF,
                ones - 1,
                ones - 6,
                ones - 128,
                max + 2,
                0x800000,
                0x1000001,
                0x1000003,
                0x20000000000001,
                0x8000008000000001,
                0x0123456789ABCDEF};
  for (std::uint64_t& value : values) value &= ones;
  return values;
}

Values float_edges(unsigned exponent_bits, unsigned fraction_bits) {
  const std::uint64_t unit = std::uint64_t{1} << fraction_bits;
  const std::uint64_t sign = unit << exponent_bits;
  const std::uint64_t inf = sign - unit;
  const std::uint64_t one = (inf >> 1) & inf;
  const auto power = [&](int exponent) { return std::min(one + exponent * unit, inf - 1); };
  Values values{0, sign, one, inf, sign | inf, inf | unit / 2, 1, inf - 1};
  for (const std::uint64_t magnitude :
       {one + 1, one - 1, unit - 1, unit, inf + 1, power(-1), one + unit / 2, power(1) + unit / 4,
        power(1) + unit / 2, power(-11), power(7), power(15), power(16) - 1, power(31), power(32),
        power(63), inf - unit, one + (unit >> 11), one + (unit >> 8)}) {
    values.insert(values.end(), {magnitude, sign | magnitude});
  }
  values.insert(values.end(), {sign | 1, sign | one});
  return values;
}

Values packed(Values halves) {
  const Values high = halves;
  for (std::size_t i = 0; i < halves.size(); ++i) halves[i] |= high[(i + 3) % high.size()] << 16;
  return halves;
}

}  // namespace

Values edge_values(std::string_view type) {
  if (type == "pred") return {0, 1, 1, 0, 0, 0, 1, 1};
  if (type == "f64") return float_edges(11, 52);
  if (type == "f32") return float_edges(8, 23);
  if (type == "f16") return float_edges(5, 10);
  if (type == "bf16") return float_edges(8, 7);
  if (type.ends_with("16x2")) return packed(edge_values(type.substr(0, type.size() - 2)));
  return integer_edges(width_of(type));
}

Values edge_operands(const Form& form) {
  std::seed_seq seed(form.name.begin(), form.name.end());
  std::mt19937_64 random(seed);
  const std::size_t count = form.sources.size();
  Values operands(cases_per_form * count);
  for (std::size_t source = 0; source < count; ++source) {
    const std::string& type = form.sources[source];
    const Values edges = edge_values(type);
    // Six-bit floats have two bits of padding that must be zero.
    const std::uint64_t used =
        type == "e2m3x2" || type == "e3m2x2" ? 0x3F3F : low_ones(width_of(type));
    // First every edge of a lone source, or every pair of two sources' most telling ones.
    const std::size_t listed = count == 1 ? edges.size() : source < 2 ? 64 : 0;
    for (std::size_t i = 0; i < cases_per_form; ++i) {
      std::uint64_t value = random();
      if (i < listed) {
        value = edges[count == 1 ? i : source == 0 ? i / 8 : i % 8];
      } else if (count > 1 && random() % 3 != 0) {
        value = edges[value % edges.size()];
      }
      operands[i * count + source] = value & used;
    }
  }
  return operands;
}

}  // namespace wf::recorder
