#include "simulator/instructions/tensor_core.hpp"

#include <algorithm>
#include <cmath>

#include "simulator/instructions/half_float.hpp"

namespace wf::sim {
namespace {

/// One device's unit for one type of multiplicand.
struct TensorCore {
  unsigned block = 0;     ///< How many products are added at once.
  int fraction_bits = 0;  ///< Kept below the greatest exponent.
  int result_bits = 23;   ///< Kept in the fraction of an f32 sum.
  /// An fp8 `mma` acts as two f16 ones, on alternate pairs of k, with C added last, to nearest.
  /// That fits what Khattak and Mikaitis recorded on a B200 (arXiv:2512.07004).
  bool widens_to_f16 = false;
};

TensorCore tensor_core_for(const FloatProduct& product) {
  const unsigned capability = product.capability;
  using enum FloatProduct::Instruction;
  if (width_of(product.a_element) <= 8) {
    if (capability < 90) return {.block = 16, .fraction_bits = 13, .result_bits = 13};
    if (product.issued_by == asynchronous && capability < 100) {
      return {.block = 32, .fraction_bits = 13, .result_bits = 13};
    }
    if (product.issued_by == asynchronous || capability >= 120)
      return {.block = 32, .fraction_bits = 25};
    return {.block = product.shape.k / 2, .fraction_bits = 25, .widens_to_f16 = true};
  }
  const bool is_tf32 = product.a_element == Element::tf32;
  if (capability < 90) return {.block = is_tf32 ? 4U : 8U, .fraction_bits = 24};
  return {.block = !is_tf32 ? 16U : product.issued_by == wmma ? 4U : 8U, .fraction_bits = 25};
}

/// The exponent that a subnormal is stored with.
int least_exponent(Element element) {
  if (element == Element::e2m1 || element == Element::e2m3) return 0;
  if (element == Element::e3m2) return -2;
  if (element == Element::e4m3) return -6;
  return element == Element::f16 || element == Element::e5m2 ? -14 : -126;
}

/// Eight columns of one row.
constexpr unsigned columns = 8;
using Floats [[gnu::vector_size(4 * columns)]] = float;
using Integers [[gnu::vector_size(4 * columns)]] = s32;
using Doubles [[gnu::vector_size(8 * columns)]] = double;
using Longs [[gnu::vector_size(8 * columns)]] = s64;

// A call that is left would pass these vectors in two ways, with and without the vector unit.
#pragma clang attribute push([[gnu::always_inline]], apply_to = function)

template <typename Vector, typename T>
Vector& vector_at(T* values) {
  return *reinterpret_cast<Vector*>(values);
}

Integers greater(Integers a, Integers b) { return a > b ? a : b; }
Floats power_of_two(Integers exponent) { return reinterpret_cast<Floats>((exponent + 127) << 23); }
Integers is_special(Floats x) { return (reinterpret_cast<Integers>(x) & 0x7F800000) == 0x7F800000; }

/// A value is `significand / 2 * 2^exponent`: the half keeps every scale a normal float.
struct Split {
  Floats significand;
  Integers exponent;
};

/// A zero, an inf and a NaN become a zero that is below every other exponent.
Split split(Floats x, int least) {
  const Integers is_left_out = is_special(x) | (x == 0);
  const Floats kept = is_left_out ? Floats{} : x;
  const Integers exponent =
      greater((reinterpret_cast<Integers>(kept) >> 23 & 0xFF) - 127, Integers{} + least);
  return {kept * power_of_two(1 - exponent), is_left_out ? Integers{} - 1000 : exponent};
}

struct SplitMatrix {
  SplitMatrix(const float* values, unsigned count, int least) {
    Integers specials{};
    Integers extremes{};
    for (unsigned i = 0; i < count; i += columns) {
      const Floats x = vector_at<const Floats>(values + i);
      const Split parts = split(x, least);
      vector_at<Floats>(&significands[i]) = parts.significand;
      vector_at<Integers>(&exponents[i]) = parts.exponent;
      specials |= is_special(x);
      extremes |= (parts.exponent > 30) | ((parts.exponent < -40) & (x != 0));
    }
    has_specials = __builtin_reduce_or(specials) != 0;
    is_moderate = __builtin_reduce_or(extremes) == 0;
  }

  alignas(32) std::array<float, FloatProduct::most_elements> significands;
  alignas(32) std::array<s32, FloatProduct::most_elements> exponents;
  bool has_specials;
  bool is_moderate;  ///< All are finite, and the product of any two such values is a normal float.
};

/// `exact`, cut toward zero to a float with `bits` in its fraction. From 2^128 on it is inf.
Floats cut(Doubles exact, int bits) {
  // A subnormal has as many bits fewer as it lies binades below 2^-126.
  const Longs binades_below = 1023 - 126 - (reinterpret_cast<Longs>(exact) >> 52 & 0x7FF);
  const Longs dropped = 52 - bits + (binades_below > 0 ? binades_below : 0);
  const Longs mask = dropped > 52 ? Longs{} + INT64_MIN : (Longs{} - 1) << (dropped & 63);
  return __builtin_convertvector(reinterpret_cast<Doubles>(reinterpret_cast<Longs>(exact) & mask),
                                 Floats);
}

/// `cut(sum * 2^exponent, 23)`, where that is zero or far from overflow and underflow.
Floats cut_integers(Integers sum, Integers exponent) {
  using Unsigned [[gnu::vector_size(4 * columns)]] = u32;
  const Integers size = __builtin_elementwise_abs(sum);
  const Floats nearest = __builtin_convertvector(size, Floats);
  const auto back = reinterpret_cast<Unsigned>(__builtin_convertvector(nearest, Integers));
  const Integers bits =
      reinterpret_cast<Integers>(nearest) + (back > reinterpret_cast<Unsigned>(size));
  return reinterpret_cast<Floats>(bits | (sum & INT32_MIN)) *
         power_of_two(greater(exponent, Integers{} - 126));
}

/// Rounding to odd first keeps an inexact value from being taken for a tie.
Floats rounded_to_half(Doubles exact) {
  const Floats toward_zero = cut(exact, 23);
  const Longs is_inexact = __builtin_convertvector(toward_zero, Doubles) != exact;
  auto result = reinterpret_cast<Floats>(reinterpret_cast<Integers>(toward_zero) |
                                         __builtin_convertvector(is_inexact & 1, Integers));
  for (unsigned i = 0; i < columns; ++i) result[i] = F16::widen(F16::narrow(result[i]));
  return result;
}

class Multiplier {
 public:
  explicit Multiplier(FloatProduct& product)
      : product_(product),
        core_(tensor_core_for(product)),
        n_(product.shape.n),
        k_(product.shape.k),
        block_(std::min(core_.block, k_)),
        a_(product.a.data(), product.shape.m * k_, least_exponent_of(product.a_element)),
        b_(product.b.data(), k_ * n_, least_exponent_of(product.b_element)) {}

  void run() {
    const unsigned count = product_.shape.m * n_;
    alignas(32) std::array<float, FloatProduct::most_elements> products;
    float* const sums = core_.widens_to_f16 ? products.data() : product_.c.data();
    const bool is_moderate = a_.is_moderate && b_.is_moderate && !core_.widens_to_f16;
    if (core_.widens_to_f16) std::fill_n(sums, count, 0.0F);
    for (unsigned block = 0; block < k_ / block_; ++block) {
      for (unsigned row = 0; row < product_.shape.m; ++row) {
        for (unsigned column = 0; column < n_; column += columns) {
          auto& sum = vector_at<Floats>(sums + row * n_ + column);
          sum = is_moderate ? add_block<true>(block, row, column, sum)
                            : add_block<false>(block, row, column, sum);
        }
      }
    }
    for (unsigned i = 0; core_.widens_to_f16 && i < count; ++i) product_.c[i] += sums[i];
  }

 private:
  [[nodiscard]] int least_exponent_of(Element element) const {
    return least_exponent(core_.widens_to_f16 ? Element::f16 : element);
  }

  /// Calls `visit` with the indices in A and B of each product from `first` to `end` of a block.
  template <bool is_moderate = false, typename Visit>
  void each_product(unsigned block, unsigned first, unsigned end, unsigned row, unsigned column,
                    Visit visit) const {
    if constexpr (is_moderate) {
      const std::size_t start = block * block_ + first;
      std::size_t i = row * k_ + start;
      std::size_t j = start * n_ + column;
      for (; first < end; first += 4) {
#pragma unroll
        for (unsigned step = 0; step < 4; ++step, j += n_) visit(i++, j);
      }
      return;
    }
    const unsigned step = core_.widens_to_f16 ? 2 : 1;
    const unsigned start = core_.widens_to_f16 ? 2 * block : block * block_;
    for (unsigned k = start + step * first; k < start + step * end; k += 2 * step) {
      visit(row * k_ + k, k * n_ + column);
      visit(row * k_ + k + 1, (k + 1) * n_ + column);
    }
  }

  template <bool is_moderate>
  [[nodiscard]] Floats add_block(unsigned block, unsigned row, unsigned column, Floats c) const {
    const Split addend = split(c, -126);
    const auto exponent_of = [&](std::size_t i, std::size_t j) {
      return a_.exponents[i] + vector_at<const Integers>(&b_.exponents[j]);
    };
    // No sum has bits below 2^-158.
    Integers top = greater(addend.exponent, Integers{} - 158 + core_.fraction_bits);
    each_product<is_moderate>(block, 0, block_, row, column, [&](std::size_t i, std::size_t j) {
      top = greater(top, exponent_of(i, j));
    });
    const Integers last_place = top - core_.fraction_bits;

    // The floor spares the CPU subnormals, and is too low to change anything.
    const auto aligned = [&](Floats significand, Integers exponent) {
      return __builtin_convertvector(
          significand * power_of_two(greater(exponent - (last_place + 2), Integers{} - 64)),
          Integers);
    };
    Integers part = aligned(2 * addend.significand, addend.exponent);
    // A moderate product is exact by itself, so one scale serves them all.
    const Floats scale =
        power_of_two(-greater(-greater(-last_place, Integers{} - 64), Integers{} - 127));
    const auto add = [&](std::size_t i, std::size_t j) {
      if constexpr (is_moderate) {
        const Floats product = product_.a[i] * vector_at<const Floats>(&product_.b[j]);
        part += __builtin_convertvector(product * scale, Integers);
      } else {
        part += aligned(a_.significands[i] * vector_at<const Floats>(&b_.significands[j]),
                        exponent_of(i, j));
      }
    };
    Doubles sum{};
    // Eight terms below 2^27, and the accumulator, fit in 32 bits.
    for (unsigned first = 0; first < block_; first += 8) {
      each_product<is_moderate>(block, first, std::min(first + 8, block_), row, column, add);
      sum += __builtin_convertvector(part, Doubles);
      part = Integers{};
    }
    sum *= reinterpret_cast<Doubles>(__builtin_convertvector(last_place + 1023, Longs) << 52);
    const Floats finite =
        product_.d_element == Element::f16 ? rounded_to_half(sum) : cut(sum, core_.result_bits);
    const Floats special =
        a_.has_specials || b_.has_specials ? special_sum(block, row, column, c) : c;
    return is_special(special) ? special : finite;
  }

  /// An inf or NaN where the block and `c` give one by IEEE's rules, not counting overflow.
  [[nodiscard]] Floats special_sum(unsigned block, unsigned row, unsigned column, Floats c) const {
    each_product(block, 0, block_, row, column, [&](unsigned i, unsigned j) {
      const Floats a = Floats{} + product_.a[i];
      const Floats b = vector_at<const Floats>(&product_.b[j]);
      c += (is_special(a) | is_special(b)) ? a * b : Floats{};
    });
    return c;
  }

  FloatProduct& product_;
  const TensorCore core_;
  const unsigned n_;
  const unsigned k_;
  const unsigned block_;
  const SplitMatrix a_;
  const SplitMatrix b_;
};

/// The exponents of `count` floats. Returns whether all that are not zero lie from 2^low to 2^high.
bool find_exponents(const float* values, unsigned count, int least, int low, int high,
                    s32* exponents) {
  Integers extremes{};
  for (unsigned i = 0; i < count; i += columns) {
    const Integers size = vector_at<const Integers>(values + i) & INT32_MAX;
    const Integers exponent = (size >> 23) - 127;
    extremes |= (exponent > high) | ((exponent < low) & (size != 0));
    vector_at<Integers>(exponents + i) =
        size == 0 ? Integers{} - 1000 : greater(exponent, Integers{} + least);
  }
  return __builtin_reduce_or(extremes) == 0;
}

/// What `Multiplier` does for an f32 sum, where all is so far from overflow and underflow that one
/// scale makes 32-bit integers of a block's terms. Otherwise it returns false, and changes nothing.
template <unsigned block>
bool add_ordinary_products(FloatProduct& product, int fraction_bits) {
  const auto [m, n, k] = product.shape;
  // Several rows at once share the loads of B, and hide each other's latencies.
  constexpr unsigned rows = 4;
  if (m % rows != 0 || k % block != 0) return false;
  alignas(32) std::array<s32, FloatProduct::most_elements> a_exponents;
  alignas(32) std::array<s32, FloatProduct::most_elements> b_exponents;
  alignas(32) std::array<float, FloatProduct::most_elements> sums;
  if (!find_exponents(product.c.data(), m * n, -126, -60, 90, a_exponents.data()) ||
      !find_exponents(product.a.data(), m * k, least_exponent(product.a_element), -30, 30,
                      a_exponents.data()) ||
      !find_exponents(product.b.data(), k * n, least_exponent(product.b_element), -30, 30,
                      b_exponents.data())) {
    return false;
  }
  Integers overflows{};
  for (std::size_t first = 0; first < k; first += block) {
    const float* addends = first == 0 ? product.c.data() : sums.data();
    for (std::size_t row = 0; row < m; row += rows) {
      for (std::size_t column = 0; column < n; column += columns) {
        const auto each_product = [&](unsigned from, unsigned to, auto visit) {
#pragma unroll
          for (std::size_t step = from; step < to; ++step) {
#pragma unroll
            for (std::size_t r = 0; r < rows; ++r)
              visit(r, (row + r) * k + first + step, (first + step) * n + column);
          }
        };
        Integers tops[rows];
        for (Integers& top : tops) top = Integers{} - 100;
        each_product(0, block, [&](std::size_t r, std::size_t i, std::size_t j) {
          tops[r] = greater(tops[r], a_exponents[i] + vector_at<Integers>(&b_exponents[j]));
        });
        Floats scales[rows];
        Integers parts[rows];
#pragma unroll
        for (std::size_t r = 0; r < rows; ++r) {
          const Floats c = vector_at<const Floats>(addends + (row + r) * n + column);
          tops[r] = greater(tops[r], (reinterpret_cast<Integers>(c) >> 23 & 0xFF) - 127);
          scales[r] = power_of_two(fraction_bits - tops[r]);
          parts[r] = __builtin_convertvector(c * scales[r], Integers);
        }
        const auto term = [&](std::size_t r, std::size_t i, std::size_t j) {
          const Floats exact = product.a[i] * vector_at<Floats>(&product.b[j]);
          return __builtin_convertvector(exact * scales[r], Integers);
        };
        // Each is below 2^27, so the accumulator and fourteen of them leave room for one more.
        each_product(0, std::min(block, 14U), [&](std::size_t r, std::size_t i, std::size_t j) {
          parts[r] += term(r, i, j);
        });
        each_product(std::min(block, 14U), block, [&](std::size_t r, std::size_t i, std::size_t j) {
          const Integers is_near = __builtin_elementwise_abs(parts[r]) >= INT32_MAX - (1 << 27);
          overflows |= is_near;
          parts[r] += term(r, i, j) & ~is_near;
        });
#pragma unroll
        for (std::size_t r = 0; r < rows; ++r) {
          vector_at<Floats>(&sums[(row + r) * n + column]) =
              cut_integers(parts[r], tops[r] - fraction_bits);
        }
      }
    }
  }
  if (__builtin_reduce_or(overflows) != 0) return false;
  std::copy_n(sums.begin(), m * n, product.c.begin());
  return true;
}

bool add_ordinary_products(FloatProduct& product) {
  const TensorCore core = tensor_core_for(product);
  if (product.d_element != Element::f32 || width_of(product.a_element) <= 8) return false;
  switch (std::min(core.block, product.shape.k)) {
    case 4: return add_ordinary_products<4>(product, core.fraction_bits);
    case 8: return add_ordinary_products<8>(product, core.fraction_bits);
    default: return add_ordinary_products<16>(product, core.fraction_bits);
  }
}

#pragma clang attribute pop

}  // namespace

void multiply_add_portably(FloatProduct& product) { Multiplier(product).run(); }

WARPFUZZ_VECTOR_CODE void multiply_add_fast(FloatProduct& product) {
  if (!add_ordinary_products(product)) Multiplier(product).run();
}

}  // namespace wf::sim
