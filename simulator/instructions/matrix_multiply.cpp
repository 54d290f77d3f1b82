// Gathers the matrices from a warp's registers. tensor_core.hpp has the arithmetic of floats.
#include "simulator/instructions/matrix_multiply.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "simulator/engine/grid.hpp"
#include "simulator/engine/warp.hpp"
#include "simulator/instructions/float_modifiers.hpp"
#include "simulator/instructions/fragment.hpp"
#include "simulator/instructions/half_float.hpp"
#include "simulator/instructions/tensor_core.hpp"

namespace wf::sim {
namespace {

/// A matrix in row-major order. The largest is A of m16n8k256.
using Matrix = std::array<double, 16 * 256>;

struct Product {
  Fragment a;
  Fragment b;
  Fragment c;
  Element result = Element::f32;
  Rounding rounding = Rounding::nearest;
  bool satfinite = false;
  bool xors = false;
  bool is_wmma = false;
};

/// Of an f64 or an integer.
double value_of(Element element, u64 bits) {
  switch (element) {
    case Element::f64: return value_of(formats::f64, bits);
    case Element::s32: return static_cast<s32>(bits);
    case Element::s8: return static_cast<std::int8_t>(bits);
    case Element::s4: return static_cast<std::int8_t>(bits << 4) >> 4;
    default: return static_cast<double>(bits);
  }
}

u64 bits_of(const Product& product, double sum) {
  if (product.result == Element::f64) return to_word(sum);
  if (product.satfinite) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
  return static_cast<u32>(static_cast<s64>(sum));
}

/// Where, in a Matrix, `lane` has the element that lane 0 has at `first`.
unsigned position(const Fragment& fragment, Cell first, unsigned lane) {
  const Cell offset = fragment.lane_offset(lane);
  return (first.row + offset.row) * fragment.columns() + first.column + offset.column;
}

/// Fills `matrix` with `read(bits)` of each element in the registers from `slots` on.
template <typename Read>
void gather(const Registers& registers, const Slot* slots, const Fragment& fragment, Matrix& matrix,
            Read read) {
  const unsigned bits = width_of(fragment.element());
  const unsigned count = fragment.elements_per_register();
  for (unsigned index = 0; index < fragment.registers() * count; ++index) {
    const Cell first = fragment.first_cell(index);
    const Slot slot = slots[index / count];
    const unsigned shift = index % count * bits;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      matrix[position(fragment, first, lane)] =
          read(registers.bits(slot, lane) >> shift & ~u64{0} >> (64 - bits));
    }
  }
}

/// Writes `write(element)` of `matrix`, which is laid out as C is, to the op's destinations.
template <typename Values, typename Write>
[[gnu::always_inline]] inline void scatter(Registers& registers, const Op& op, const Values& matrix,
                                           Write write) {
  const auto& product = op.state<Product>();
  const unsigned count = product.result == Element::f16 ? 2 : 1;
  for (unsigned i = 0; i < op.dests; ++i) {
    const Cell first = product.c.first_cell(i * count);
    const Slot dest = op.dest(i);
    const auto* origin = &matrix[position(product.c, first, 0)];
    const unsigned columns = product.c.columns();
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const auto* values = origin + lane / 4 * columns + lane % 4 * 2;
      const u64 high = count == 2 ? write(values[1]) << 16 : 0;
      registers.set_bits(dest, lane, high | write(values[0]));
    }
  }
}

struct Matrices {
  Matrix a;
  Matrix b;
  Matrix c;

  template <typename Read>
  Matrices(const Registers& registers, const Op& op, Read read) {
    const auto& product = op.state<Product>();
    const Slot* slots = op.slots + op.dests;
    for (const auto& [fragment, matrix] :
         {std::pair{product.a, &a}, std::pair{product.b, &b}, std::pair{product.c, &c}}) {
      gather(registers, slots, fragment, *matrix,
             [&](u64 bits) { return read(fragment.element(), bits); });
      slots += fragment.registers();
    }
  }

  /// `c = step(a, b, c)` over k, in ascending order.
  template <typename Step>
  [[gnu::noinline]] void accumulate(const Product& product, Step step) {
    const unsigned depth = product.a.columns();
    const unsigned columns = product.c.columns();
    for (unsigned row = 0; row < product.c.rows(); ++row) {
      for (unsigned k = 0; k < depth; ++k) {
        const double left = a[row * depth + k];
        for (unsigned column = 0; column < columns; ++column) {
          double& sum = c[row * columns + column];
          sum = step(left, b[k * columns + column], sum);
        }
      }
    }
  }
};

/// For f64 and integers.
void multiply(Registers& registers, const Op& op, LaneMask) {
  const auto& product = op.state<Product>();
  Matrices matrices(registers, op,
                    [](Element element, u64 bits) { return value_of(element, bits); });
  if (product.result == Element::f64) {
    const HostRounding rounding(product.rounding);
    matrices.accumulate(product, [](double a, double b, double c) { return std::fma(a, b, c); });
  } else if (product.xors) {
    matrices.accumulate(product, [](double a, double b, double c) { return c + std::abs(a - b); });
  } else {
    matrices.accumulate(product, [](double a, double b, double c) { return c + a * b; });
  }
  scatter(registers, op, matrices.c, [&](double sum) { return bits_of(product, sum); });
}

// Conversions of halves are calls unless they end up inside vector code.
#pragma clang attribute push([[gnu::always_inline]], apply_to = function)

template <Element element>
float widened(u32 bits) {
  if constexpr (element == Element::f16) return F16::widen(bits);
  if constexpr (element == Element::bf16) return Bf16::widen(bits);
  if constexpr (element == Element::tf32) return from_word<float>(bits & 0xFFFFE000);
  if constexpr (element == Element::e5m2) return F16::widen(bits << 8);
  // An e4m3 is an f16 with a bit less of exponent, and a bias that is 8 less.
  const u32 magnitude = bits & 0x7F;
  return magnitude == 0x7F ? NAN : F16::widen((bits & 0x80) << 8 | magnitude << 7) * 256;
}

void store_transposed(const float (&tile)[8][8], float* first, unsigned columns) {
  using Line [[gnu::vector_size(32), gnu::aligned(4)]] = float;
  const auto* lines = reinterpret_cast<const Line*>(tile);
  Line pairs[8];
  Line fours[8];
#pragma unroll
  for (unsigned i = 0; i < 8; i += 2) {
    pairs[i] = __builtin_shufflevector(lines[i], lines[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = __builtin_shufflevector(lines[i], lines[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    const Line a = pairs[i / 2 * 4 + i % 2];
    const Line b = pairs[i / 2 * 4 + i % 2 + 2];
    fours[2 * i] = __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
    fours[2 * i + 1] = __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  }
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    *reinterpret_cast<Line*>(first + i * columns) =
        __builtin_shufflevector(fours[i], fours[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    *reinterpret_cast<Line*>(first + (i + 4) * columns) =
        __builtin_shufflevector(fours[i], fours[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

/// Each register is a tile, with a `Part` for each element, line after line.
template <Element element, typename Part>
void gather_tiles(const Registers& registers, const Slot* slots, const Fragment& fragment,
                  float* __restrict matrix) {
  constexpr unsigned run = 4 / sizeof(Part);
  const unsigned columns = fragment.columns();
  for (unsigned i = 0, count = fragment.registers(); i < count; ++i) {
    const auto* parts = reinterpret_cast<const Part*>(registers.words<u32>(slots[i]));
    float tile[8][4 * run];
    for (unsigned j = 0; j < warp_size * run; ++j) (&tile[0][0])[j] = widened<element>(parts[j]);
    float* first = matrix + position(fragment, fragment.first_cell(i * run), 0);
    if (fragment.runs_along_rows()) {
      for (const auto& line : tile)
        std::memcpy(std::exchange(first, first + columns), line, sizeof line);
      continue;
    }
    if constexpr (run == 2) {
      store_transposed(tile, first, columns);
      continue;
    }
#pragma unroll
    for (unsigned k = 0; k < 4 * run; ++k) {
#pragma unroll
      for (unsigned line = 0; line < 8; ++line) first[k * columns + line] = tile[line][k];
    }
  }
}

/// Calls `visit` with each row of each tile of an f32 accumulator, and where its even and odd
/// columns are. A tile takes two registers.
template <typename Visit>
void each_sum_row(const Registers& registers, const Slot* slots, const Fragment& fragment,
                  float* matrix, Visit visit) {
  using Four [[gnu::vector_size(16)]] = float;
  const unsigned columns = fragment.columns();
  for (unsigned i = 0, count = fragment.registers(); i < count; i += 2) {
    float* first = matrix + position(fragment, fragment.first_cell(i), 0);
    auto* even = reinterpret_cast<Four*>(registers.words<float>(slots[i]));
    auto* odd = reinterpret_cast<Four*>(registers.words<float>(slots[i + 1]));
    for (unsigned row = 0; row < 8; ++row) {
      visit(reinterpret_cast<Four*>(first + row * columns), even[row], odd[row]);
    }
  }
}

/// Gives the slots after the fragment's.
const Slot* gather_floats(const Registers& registers, const Slot* slots, const Fragment& fragment,
                          float* matrix) {
  using enum Element;
  using std::uint16_t;
  using std::uint8_t;
  switch (fragment.element()) {
    case f16: gather_tiles<f16, uint16_t>(registers, slots, fragment, matrix); break;
    case bf16: gather_tiles<bf16, uint16_t>(registers, slots, fragment, matrix); break;
    case tf32: gather_tiles<tf32, u32>(registers, slots, fragment, matrix); break;
    case e4m3: gather_tiles<e4m3, uint8_t>(registers, slots, fragment, matrix); break;
    case e5m2: gather_tiles<e5m2, uint8_t>(registers, slots, fragment, matrix); break;
    default:
      each_sum_row(registers, slots, fragment, matrix, [](auto* row, auto& even, auto& odd) {
        row[0] = __builtin_shufflevector(even, odd, 0, 4, 1, 5);
        row[1] = __builtin_shufflevector(even, odd, 2, 6, 3, 7);
      });
  }
  return slots + fragment.registers();
}

void multiply_floats(Registers& registers, const Op& op, void (*multiply_add)(FloatProduct&)) {
  const auto& product = op.state<Product>();
  FloatProduct floats;
  floats.capability = warp_of(registers).grid->launch().capability;
  floats.issued_by =
      product.is_wmma ? FloatProduct::Instruction::wmma : FloatProduct::Instruction::mma;
  floats.shape = {product.a.rows(), product.b.columns(), product.a.columns()};
  floats.a_element = product.a.element();
  floats.b_element = product.b.element();
  floats.d_element = product.result;
  const Slot* slots = gather_floats(registers, op.slots + op.dests, product.a, floats.a.data());
  slots = gather_floats(registers, slots, product.b, floats.b.data());
  gather_floats(registers, slots, product.c, floats.c.data());
  multiply_add(floats);
  if (product.result == Element::f16) {
    scatter(registers, op, floats.c, [](float sum) { return u64{F16::narrow(sum)}; });
    return;
  }
  for (unsigned i = 0; i < floats.shape.m * floats.shape.n; ++i)
    floats.c[i] = canonical(floats.c[i]);
  each_sum_row(registers, op.slots, product.c.with_element(Element::f32), floats.c.data(),
               [](const auto* row, auto& even, auto& odd) {
                 even = __builtin_shufflevector(row[0], row[1], 0, 2, 4, 6);
                 odd = __builtin_shufflevector(row[0], row[1], 1, 3, 5, 7);
               });
}

#pragma clang attribute pop

void multiply_floats_portably(Registers& registers, const Op& op, LaneMask) {
  multiply_floats(registers, op, multiply_add_portably);
}

WARPFUZZ_VECTOR_CODE void multiply_floats_fast(Registers& registers, const Op& op, LaneMask) {
  multiply_floats(registers, op, multiply_add_fast);
  leave_vector_code();
}

/// An undefined element spoils only its row or column of the result, as padding often does.
void multiply_undefined(Registers& registers, const Op& op, LaneMask) {
  const auto& product = op.state<Product>();
  Matrices matrices(registers, op, [](Element, u64 mask) { return mask != 0 ? 1.0 : 0.0; });
  matrices.accumulate(product, [](double a, double b, double c) { return c + a + b; });
  const u64 ones = ~u64{0} >> (64 - width_of(product.result));
  scatter(registers, op, matrices.c, [ones](double count) { return count != 0 ? ones : 0; });
}

/// The types of D, A, B and C. wmma leaves out those of f16 multiplicands.
std::array<Element, 4> take_elements(Decoder& d) {
  std::vector<Element> named;
  while (const std::optional<Element> element = take_element(d)) named.push_back(*element);
  if (named.size() == 2 && d.opcode() == "wmma") {
    return {named[0], Element::f16, Element::f16, named[1]};
  }
  if (named.size() != 4) d.reject();
  return {named[0], named[1], named[2], named[3]};
}

/// A wmma fragment is laid out the same however its matrix lay in memory.
void take_layouts(Decoder& d) {
  const auto a = d.take_one_of({"row", "col"});
  const auto b = d.take_one_of({"row", "col"});
  if (!a || !b || (d.opcode() == "mma" && (a != 0 || b != 1))) d.reject();
}

const Family mma{"mma", decode_matrix_multiply};

}  // namespace

void decode_matrix_multiply(Decoder& d) {
  using Role = Fragment::Role;
  if (const auto kind = d.take_prefixed("kind::")) return decode_narrow_multiply(d, *kind);
  if (d.take_prefixed("sp")) d.reject("a sparse product");
  require_operands(d, 4);
  converge_aligned(d);
  take_layouts(d);
  const MatrixShape shape = take_matrix_shape(d);
  const auto [result, a, b, c] = take_elements(d);
  for (const Element element : {a, b, c}) {
    if (is_float(element) != is_float(result)) d.reject();
    if (is_float(element) && width_of(element) < 8) d.reject();
    if ((element == Element::f64) != (result == Element::f64)) d.reject();
  }
  if (width_of(a) != width_of(b) || a == Element::f32 || b == Element::f32) d.reject();
  Product product{.a = {d, Role::a, a, shape},
                  .b = {d, Role::b, b, shape},
                  .c = {d, Role::accumulator, c, shape},
                  .result = result,
                  .satfinite = result == Element::s32 && d.take("satfinite"),
                  .is_wmma = d.opcode() == "wmma"};
  if (result == Element::f64) product.rounding = take_rounding(d).value_or(Rounding::nearest);
  if (a == Element::b1) {
    product.xors = d.take("xor");
    if ((!product.xors && !d.take("and")) || !d.take("popc")) d.reject();
  }

  std::vector<Slot> sources;
  std::size_t index = 1;
  for (const Fragment& fragment : {product.a, product.b, product.c}) {
    for (const Slot slot : fragment.sources(d, index++)) sources.push_back(slot);
  }
  const Handler of_floats = d.uses_vector_code() ? multiply_floats_fast : multiply_floats_portably;
  d.emit(is_float(result) && result != Element::f64 ? of_floats : multiply,
         Fragment(d, Role::accumulator, result, shape).dests(d, 0), sources,
         {.spread = Spread::custom, .shadow = multiply_undefined}, product);
}

}  // namespace wf::sim
