#include "simulator/instructions/compile/primitives.hpp"

#include <array>
#include <bit>
#include <utility>

namespace wf::sim {
namespace {

using Xbyak::Xmm;
using Xbyak::Ymm;
using Nans = Quarter::Nans;
using enum Primitive::Kind;

constexpr std::uint32_t sign_bit = 0x80000000;

/// Leaves the quotients in the first of `halves`, but for those by zero.
void divide_as_doubles(Assembler& x, const std::array<Ymm, 2>& halves, const Ymm& a, const Ymm& b,
                       bool is_signed) {
  // A double of this size has an integer in its low bits.
  const Xbyak::Address whole = x.wide_words(std::bit_cast<std::uint64_t>(0x1.8p52));
  for (std::uint8_t half = 0; half < 2; ++half) {
    const Ymm& result = halves[half];
    for (const auto& [to, from] : {std::pair(result, a), std::pair(host::scratch, b)}) {
      const Xmm four(to.getIdx());
      x.vextracti128(four, from, half);
      is_signed ? x.vpmovsxdq(to, four) : x.vpmovzxdq(to, four);
      x.vpaddq(to, to, whole);
      x.vsubpd(to, to, whole);
    }
    constexpr std::uint8_t toward_zero = 3;
    x.vdivpd(result, result, host::scratch);
    x.vroundpd(result, result, toward_zero);
    x.vaddpd(result, result, whole);
  }
  x.vshufps(halves[0], halves[0], halves[1], 0x88);
  x.vpermq(halves[0], halves[0], 0xd8);
}

/// Computes one vector of one destination, into a fresh register.
class Emitter {
 public:
  Emitter(Quarter& quarter, const Op& op, unsigned dest, unsigned half)
      : q_(quarter),
        x_(quarter.x),
        op_(op),
        primitive_(op.site->traits.primitive),
        dest_(dest),
        half_(half),
        is_wide_(op.source(0).lane_bytes == 8),
        d_(quarter.fresh()) {}

  /// The result, and whether its NaNs are still to be made canonical.
  std::pair<Ymm, Nans> emit() {
    const Primitive::Kind kind = primitive_.kind;
    if (kind <= multiply_wide) {
      arithmetic();
    } else if (kind <= select) {
      logic();
    } else if (kind <= unpack) {
      resize();
    } else if (kind <= float_maximum) {
      float_arithmetic();
    } else if (kind <= float_ordered) {
      float_logic();
    } else {
      conversion();
    }
    const bool makes_nans = (kind >= float_add && kind <= float_maximum) || kind == float_from_f16;
    if (op_.counter == 0 || !x_.workspace.gathers_coverage())
      return {d_, makes_nans ? Nans::any : Nans::exact};
    q_.count_specials(d_, op_.counter, makes_nans);
    return {d_, Nans::exact};
  }

  /// Keeps the old value where the guard fails.
  void apply_guard() {
    const Ymm old = q_.in_register(op_.dest(dest_), half_);
    const Ymm holds = condition(op_.guard(), op_.dest(dest_));
    op_.guard_negated ? x_.vblendvps(d_, d_, old, holds) : x_.vblendvps(d_, old, d_, holds);
  }

 private:
  Vector in(unsigned i) { return q_.value(op_.source(i), half_); }
  Ymm held(unsigned i) { return q_.in_register(op_.source(i), half_); }
  Ymm condition(Slot predicate, Slot chosen) {
    return chosen.lane_bytes == 8 ? q_.widened(predicate, half_, true) : q_.in_register(predicate);
  }
  void sum(const Ymm& a, const Xbyak::Operand& b) {
    is_wide_ ? x_.vpaddq(d_, a, b) : x_.vpaddd(d_, a, b);
  }
  void difference(const Ymm& a, const Xbyak::Operand& b) {
    is_wide_ ? x_.vpsubq(d_, a, b) : x_.vpsubd(d_, a, b);
  }
  /// Of the even 32-bit lanes.
  void wide_product(const Ymm& to, const Ymm& a, const Xbyak::Operand& b) {
    primitive_.is_signed ? x_.vpmuldq(to, a, b) : x_.vpmuludq(to, a, b);
  }

  void arithmetic() {
    switch (primitive_.kind) {
      case copy: return x_.vmovups(d_, in(0));
      case add: return sum(held(0), in(1));
      case subtract: return difference(held(0), in(1));
      case negate: x_.vpxor(d_, d_, d_); return difference(d_, in(0));
      case multiply: return low_product();
      case multiply_add: low_product(); return sum(d_, in(2));
      case multiply_high: return high_product();
      case quotient:
      case remainder: return divide();
      default: {
        const Ymm a = q_.widened(op_.source(0), half_, false);
        if (op_.source(1).bank == Bank::constant) return wide_product(d_, a, in(1));
        wide_product(d_, a, q_.widened(op_.source(1), half_, false));
      }
    }
  }

  void low_product() {
    if (!is_wide_) return x_.vpmulld(d_, held(0), in(1));
    const Ymm a = held(0);
    const Ymm b = held(1);
    x_.vpsrlq(d_, a, 32);
    x_.vpmuludq(d_, d_, b);
    x_.vpsrlq(host::scratch, b, 32);
    x_.vpmuludq(host::scratch, host::scratch, a);
    x_.vpaddq(d_, d_, host::scratch);
    x_.vpsllq(d_, d_, 32);
    x_.vpmuludq(host::scratch, a, b);
    x_.vpaddq(d_, d_, host::scratch);
  }

  void high_product() {
    const Ymm a = held(0);
    const Ymm b = held(1);
    x_.vpsrlq(d_, a, 32);
    x_.vpsrlq(host::scratch, b, 32);
    wide_product(host::scratch, d_, host::scratch);
    wide_product(d_, a, b);
    x_.vpsrlq(d_, d_, 32);
    x_.vpblendd(d_, d_, host::scratch, 0xaa);
  }

  /// The quotient of two floats below 2^23 truncates to that of the integers. Doubles take longer.
  void divide() {
    const Ymm a = held(0);
    const Ymm b = held(1);
    Xbyak::Label& divided = x_.new_label();
    x_.vpor(d_, a, b);
    x_.vptest(d_, x_.words(~0U << 23));
    x_.jnz(x_.aside(
        [&x = x_, &divided, d = d_, spare = q_.fresh(), a, b, is_signed = primitive_.is_signed] {
          divide_as_doubles(x, {d, spare}, a, b, is_signed);
          x.jmp(divided);
        }));
    x_.vcvtdq2ps(d_, a);
    x_.vcvtdq2ps(host::scratch, b);
    x_.vdivps(d_, d_, host::scratch);
    x_.vcvttps2dq(d_, d_);
    x_.L(divided);
    if (primitive_.kind == remainder) {
      x_.vpmulld(d_, d_, b);
      x_.vpsubd(d_, a, d_);
    }
    x_.vpcmpeqd(host::scratch, b, x_.words(0));
    x_.vpor(d_, d_, host::scratch);
  }

  void logic() {
    switch (primitive_.kind) {
      case minimum:
      case maximum: return extreme();
      case bit_and: return x_.vpand(d_, held(0), in(1));
      case bit_or: return x_.vpor(d_, held(0), in(1));
      case bit_xor: return x_.vpxor(d_, held(0), in(1));
      case bit_not: return x_.vpxor(d_, held(0), x_.words(~0U));
      case shift_left:
      case shift_right: return is_wide_ ? wide_shift() : shift();
      case equal:
      case less: return compare();
      default: x_.vblendvps(d_, held(1), in(0), condition(op_.source(2), op_.dest()));
    }
  }

  /// All ones where `a` is greater, in 64-bit lanes.
  void wide_greater(const Ymm& to, const Ymm& a, const Ymm& b) {
    if (primitive_.is_signed) return x_.vpcmpgtq(to, a, b);
    const Xbyak::Address top = x_.wide_words(std::uint64_t{1} << 63);
    x_.vpxor(host::scratch, b, top);
    x_.vpxor(to, a, top);
    x_.vpcmpgtq(to, to, host::scratch);
  }

  void extreme() {
    const bool is_max = primitive_.kind == maximum;
    const Ymm a = held(0);
    if (is_wide_) {
      const Ymm b = held(1);
      wide_greater(d_, a, b);
      x_.vblendvps(d_, is_max ? b : a, is_max ? a : b, d_);
    } else if (primitive_.is_signed) {
      is_max ? x_.vpmaxsd(d_, a, in(1)) : x_.vpminsd(d_, a, in(1));
    } else {
      is_max ? x_.vpmaxud(d_, a, in(1)) : x_.vpminud(d_, a, in(1));
    }
  }

  // Like PTX, these instructions take a count past the width as the width.
  void shift() {
    if (primitive_.kind == shift_left) return x_.vpsllvd(d_, held(0), in(1));
    primitive_.is_signed ? x_.vpsravd(d_, held(0), in(1)) : x_.vpsrlvd(d_, held(0), in(1));
  }

  void wide_shift() {
    const Ymm a = held(0);
    const Ymm count = q_.widened(op_.source(1), half_, false);
    if (primitive_.kind == shift_left) return x_.vpsllvq(d_, a, count);
    if (!primitive_.is_signed) return x_.vpsrlvq(d_, a, count);
    x_.vpxor(host::scratch, host::scratch, host::scratch);
    x_.vpcmpgtq(host::scratch, host::scratch, a);
    x_.vpxor(d_, a, host::scratch);
    x_.vpsrlvq(d_, d_, count);
    x_.vpxor(d_, d_, host::scratch);
  }

  void compare() {
    bool is_negated = primitive_.is_negated;
    if (is_wide_) {
      const std::array halves{d_, q_.fresh()};
      for (half_ = 0; half_ < 2; ++half_) {
        const Ymm a = held(0);
        const Ymm& to = halves[half_];
        primitive_.kind == equal ? x_.vpcmpeqq(to, a, in(1)) : wide_greater(to, held(1), a);
      }
      half_ = 0;
      narrow(halves[0], halves[1], 0);
    } else if (primitive_.kind == equal) {
      x_.vpcmpeqd(d_, held(0), in(1));
    } else if (primitive_.is_signed) {
      x_.vpcmpgtd(d_, held(1), in(0));
    } else {
      const Ymm a = held(0);
      x_.vpmaxud(d_, a, in(1));
      x_.vpcmpeqd(d_, d_, a);
      is_negated = !is_negated;
    }
    if (is_negated) x_.vpxor(d_, d_, x_.words(~0U));
  }

  /// The low (0) or high (1) words of eight 64-bit lanes.
  void narrow(const Ymm& first, const Xbyak::Operand& second, unsigned word) {
    x_.vshufps(d_, first, second, word == 0 ? 0x88 : 0xdd);
    x_.vpermq(d_, d_, 0xd8);
  }

  void resize() {
    const Slot source = op_.source(0);
    const std::uint8_t bits = primitive_.bits;
    if (is_wide_) return narrow(q_.in_register(source, 0), q_.value(source, 1), dest_);
    if (op_.dest().lane_bytes == 8) return widen();
    if (primitive_.is_signed) {
      x_.vpslld(d_, held(0), 32 - bits);
      return x_.vpsrad(d_, d_, 32 - bits);
    }
    const Xbyak::Address used = x_.words(lanes_below(bits));
    if (dest_ == 1) x_.vpsrld(d_, held(0), bits);
    x_.vpand(d_, dest_ == 1 ? d_ : held(0), used);
    if (primitive_.kind != pack) return;
    const Ymm high = held(1);
    x_.vpand(host::scratch, high, used);
    x_.vpslld(host::scratch, host::scratch, bits);
    x_.vpor(d_, d_, host::scratch);
  }

  /// A signed source has all of its 32 bits.
  void widen() {
    const Ymm low = q_.widened(op_.source(0), half_, primitive_.is_signed);
    if (primitive_.kind == pack) {
      x_.vpsllq(d_, q_.widened(op_.source(1), half_, false), 32);
      x_.vpor(d_, d_, low);
    } else if (primitive_.bits < 32) {
      x_.vpand(d_, low, x_.wide_words(lanes_below(primitive_.bits)));
    } else {
      x_.vmovups(d_, low);
    }
  }

  void flush(const Ymm& to, const Ymm& floats) {
    x_.vpand(host::scratch, floats, x_.words(0x7f800000));
    x_.vpcmpeqd(host::scratch, host::scratch, x_.words(0));
    x_.vpsrld(host::scratch, host::scratch, 1);
    x_.vpandn(to, host::scratch, floats);
  }

  /// A source of an operation in which one NaN is as good as another.
  Ymm held_float(unsigned i) {
    const Ymm floats = q_.in_register(op_.source(i), 0, Nans::any);
    if (!primitive_.flushes) return floats;
    const Ymm flushed = q_.fresh();
    flush(flushed, floats);
    return flushed;
  }
  Vector in_float(unsigned i) {
    return primitive_.flushes ? Vector{held_float(i)} : q_.value(op_.source(i), 0, Nans::any);
  }

  void float_arithmetic() {
    const Ymm a = held_float(0);
    switch (primitive_.kind) {
      case float_add: x_.vaddps(d_, a, in_float(1)); break;
      case float_subtract: x_.vsubps(d_, a, in_float(1)); break;
      case float_multiply: x_.vmulps(d_, a, in_float(1)); break;
      case float_divide: x_.vdivps(d_, a, in_float(1)); break;
      case float_root: x_.vsqrtps(d_, a); break;
      case float_multiply_add:
        x_.vmovups(d_, in_float(2));
        x_.vfmadd231ps(d_, a, in_float(1));
        break;
      default: float_extreme(a, held_float(1));
    }
    if (primitive_.flushes) flush(d_, d_);
  }

  /// The host's gives `b` for two zeros, and if either is a NaN.
  void float_extreme(const Ymm& a, const Ymm& b) {
    const bool is_max = primitive_.kind == float_maximum;
    is_max ? x_.vmaxps(d_, a, b) : x_.vminps(d_, a, b);
    x_.vcmpunordps(host::scratch, b, b);
    x_.vblendvps(d_, d_, a, host::scratch);
    is_max ? x_.vandps(host::other_scratch, a, b) : x_.vorps(host::other_scratch, a, b);
    x_.vcmpeqps(host::scratch, a, b);
    x_.vblendvps(d_, d_, host::other_scratch, host::scratch);
  }

  void float_logic() {
    if (primitive_.kind == float_negate) return x_.vxorps(d_, held(0), x_.words(sign_bit));
    if (primitive_.kind == float_magnitude) return x_.vandps(d_, held(0), x_.words(~sign_bit));
    // The predicates of vcmpps, from `float_equal` on. Bit 2 negates one.
    constexpr std::array<std::uint8_t, 5> predicates{0x00, 0x11, 0x12, 0x0c, 0x07};
    x_.vcmpps(d_, held_float(0), in_float(1),
              predicates.at(primitive_.kind - float_equal) ^ (primitive_.is_negated ? 4 : 0));
  }

  void conversion() {
    const Xmm low(d_.getIdx());
    const Xmm high(host::scratch.getIdx());
    switch (primitive_.kind) {
      case float_from_integer: return x_.vcvtdq2ps(d_, in(0));
      case float_from_bf16: return x_.vpslld(d_, held(0), 16);
      case float_from_f16:
        x_.vpand(d_, held(0), x_.words(0xffff));
        x_.vextracti128(high, d_, 1);
        x_.vpackusdw(low, low, high);
        return x_.vcvtph2ps(d_, low);
      default: break;
    }
    const Ymm a = held_float(0);
    if (primitive_.kind == float_to_f16) {
      x_.vcvtps2ph(low, a, 0);
      x_.vpmovzxwd(d_, low);
    } else {
      x_.vpsrld(d_, a, 16);
      x_.vpand(d_, d_, x_.words(1));
      x_.vpaddd(d_, d_, x_.words(0x7fff));
      x_.vpaddd(d_, d_, a);
      x_.vpsrld(d_, d_, 16);
    }
    x_.vcmpunordps(host::scratch, a, a);
    x_.vblendvps(d_, d_, x_.words(0x7fff), host::scratch);
  }

  Quarter& q_;
  Assembler& x_;
  const Op& op_;
  const Primitive primitive_;
  const unsigned dest_;
  unsigned half_;
  const bool is_wide_;  ///< The first source.
  const Ymm d_;
};

}  // namespace

void emit_primitive(Quarter& quarter, const Op& op) {
  // It has two destinations, or two halves of one, at most. One may be a source too.
  const unsigned count = op.dests * op.dest().lane_bytes / 4;
  const auto part = [&](unsigned i) { return op.dests == 2 ? std::pair(i, 0U) : std::pair(0U, i); };
  std::array<std::pair<Ymm, Nans>, 2> results;
  for (unsigned i = 0; i < count; ++i) {
    Emitter emitter(quarter, op, part(i).first, part(i).second);
    results.at(i) = emitter.emit();
    if (op.is_guarded) {
      if (std::exchange(results[i].second, Nans::exact) == Nans::any)
        quarter.x.make_nans_canonical(results[i].first);
      emitter.apply_guard();
    }
    quarter.keep_only({results[0].first, results[i].first});
  }
  for (unsigned i = 0; i < count; ++i)
    quarter.define(op.dest(part(i).first), part(i).second, results[i].first, results[i].second);
}

}  // namespace wf::sim
