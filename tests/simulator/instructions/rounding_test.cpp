// Rounded instructions against MPFR, and approximate ones against its correctly rounded results.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <random>
// After <cstdint>, so that it declares the intmax_t functions.
#include <mpfr.h>

#include "tests/hardware/recorder/edge_operands.hpp"
#include "tests/simulator/instructions/probe.hpp"

namespace wf::sim::test {
namespace {

struct Format {
  std::string name;
  int bits;
  int precision;
  int max_exponent;

  [[nodiscard]] double value(std::uint64_t word) const {
    if (bits == 64) return std::bit_cast<double>(word);
    if (name == "f16") return std::bit_cast<_Float16>(static_cast<std::uint16_t>(word));
    return std::bit_cast<float>(static_cast<std::uint32_t>(word << (32 - bits)));
  }
};

const Format f16{"f16", 16, 11, 16};
const Format bf16{"bf16", 16, 8, 128};
const Format f32{"f32", 32, 24, 128};
const Format f64{"f64", 64, 53, 1024};

const std::pair<std::string, mpfr_rnd_t> modes[] = {
    {".rn.", MPFR_RNDN}, {".rz.", MPFR_RNDZ}, {".rm.", MPFR_RNDD}, {".rp.", MPFR_RNDU}};

/// Sets its first argument from the three sources, and returns MPFR's ternary value.
using Operation = int (*)(mpfr_ptr, const mpfr_t*, mpfr_rnd_t);

/// `operation` as `format` rounds it, with overflow and subnormals.
double rounded(const Format& format, Operation operation, const mpfr_t* in, mpfr_rnd_t mode) {
  mpfr_t result;
  mpfr_init2(result, format.precision);
  const int ternary = operation(result, in, mode);
  const mpfr_exp_t emin = mpfr_get_emin();
  const mpfr_exp_t emax = mpfr_get_emax();
  mpfr_set_emin(4 - format.max_exponent - format.precision);
  mpfr_set_emax(format.max_exponent);
  mpfr_subnormalize(result, mpfr_check_range(result, ternary, mode), mode);
  mpfr_set_emin(emin);
  mpfr_set_emax(emax);
  const double value = mpfr_get_d(result, MPFR_RNDN);
  mpfr_clear(result);
  return value;
}

/// Edges, then random values. Half of those have few set bits and a modest size, to make ties.
Words operands_for(const recorder::Form& form) {
  Words operands = recorder::edge_operands(form);
  std::mt19937_64 random(1);
  const unsigned bits = recorder::width_of(form.sources[0]);
  for (std::size_t i = 0; i < 3000 * form.sources.size(); ++i) {
    std::uint64_t word = random();
    if (i / form.sources.size() % 2 == 0) {
      word &= random();
      word &= random() & 0x81FFFFFFFFFFFFFF;
      word |= random() % 2 == 0 ? 0x4000000000000000 : 0x3E00000000000000;
    }
    operands.push_back(word >> (64 - bits));
  }
  return operands;
}

void set_source(mpfr_ptr value, const std::string& type, std::uint64_t word) {
  const unsigned unused = 64 - recorder::width_of(type);
  if (type[0] == 'u') mpfr_set_uj(value, word, MPFR_RNDN);
  if (type[0] == 's') mpfr_set_sj(value, std::intmax_t(word << unused) >> unused, MPFR_RNDN);
  for (const Format* format : {&f16, &bf16, &f32, &f64}) {
    if (type == format->name) mpfr_set_d(value, format->value(word), MPFR_RNDN);
  }
}

/// With `ulps` of 0, a result must be MPFR's, in the sign of zero too.
void check(const std::string& name, const Format& format, Operation operation,
           mpfr_rnd_t mode = MPFR_RNDN, int ulps = 0, const Words& more_operands = {}) {
  const recorder::Form& form = recorder::form_named(name);
  Words operands = operands_for(form);
  operands.insert(operands.end(), more_operands.begin(), more_operands.end());
  const Words results = run_form(name, operands);
  mpfr_t in[3];
  for (auto& value : in) mpfr_init2(value, 64);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto first = operands.begin() + i * form.sources.size();
    for (std::size_t j = 0; j < form.sources.size(); ++j)
      set_source(in[j], form.sources[j], first[j]);
    const double expected = rounded(format, operation, in, mode);
    bool matches = std::isnan(expected) && std::isnan(format.value(results[i]));
    for (int step = -ulps; step <= ulps; ++step) {
      const double near = format.value(results[i] + step);
      matches = matches || (near == expected && std::signbit(near) == std::signbit(expected));
    }
    if (matches) continue;
    ADD_FAILURE() << name << " of "
                  << testing::PrintToString(Words(first, first + form.sources.size())) << " gave "
                  << std::hexfloat << format.value(results[i]) << ", not " << expected;
    break;
  }
  for (auto& value : in) mpfr_clear(value);
}

template <auto function>
int unary(mpfr_ptr d, const mpfr_t* in, mpfr_rnd_t mode) {
  return function(d, in[0], mode);
}
template <auto function>
int binary(mpfr_ptr d, const mpfr_t* in, mpfr_rnd_t mode) {
  return function(d, in[0], in[1], mode);
}
int fused(mpfr_ptr d, const mpfr_t* in, mpfr_rnd_t mode) {
  return mpfr_fma(d, in[0], in[1], in[2], mode);
}
int reciprocal(mpfr_ptr d, const mpfr_t* in, mpfr_rnd_t mode) {
  return mpfr_ui_div(d, 1, in[0], mode);
}

TEST(Rounding, FloatArithmeticInEveryMode) {
  for (const Format& format : {f32, f64}) {
    for (const auto& [modifier, mode] : modes) {
      const std::string suffix = modifier + format.name;
      check("add" + suffix, format, binary<mpfr_add>, mode);
      check("sub" + suffix, format, binary<mpfr_sub>, mode);
      check("mul" + suffix, format, binary<mpfr_mul>, mode);
      check("div" + suffix, format, binary<mpfr_div>, mode);
      check("fma" + suffix, format, fused, mode);
      check("rcp" + suffix, format, reciprocal, mode);
      check("sqrt" + suffix, format, unary<mpfr_sqrt>, mode);
    }
  }
}

TEST(Rounding, HalfArithmeticRoundsOnce) {
  for (const Format& format : {f16, bf16}) {
    check("add." + format.name, format, binary<mpfr_add>);
    check("sub." + format.name, format, binary<mpfr_sub>);
    check("mul." + format.name, format, binary<mpfr_mul>);
  }
  // The product is a tie, which only the tiny addend breaks.
  check("fma.rn.f16", f16, fused, MPFR_RNDN, 0, {0x5E00, 0x3C01, 0x8001, 0x5E00, 0x3C03, 0x0001});
  check("fma.rn.bf16", bf16, fused, MPFR_RNDN, 0, {0x3FC0, 0x3F81, 0x8001, 0x3FC0, 0x3F83, 0x0001});
}

TEST(Rounding, ConversionsToFloatInEveryMode) {
  for (const auto& [modifier, mode] : modes) {
    for (const Format& to : {f16, bf16, f32, f64}) {
      for (const std::string from : {"s16", "u16", "s32", "u32", "s64", "u64", "f32", "f64"}) {
        if (from[0] == 'f' && static_cast<int>(recorder::width_of(from)) <= to.bits) continue;
        std::string form = "cvt" + modifier;
        check(form.append(to.name).append(".").append(from), to, unary<mpfr_set>, mode);
      }
    }
  }
}

TEST(Rounding, ApproximationsAreWithinOneUlp) {
  Words exponents;
  for (int i = -15500; i < 13000; i += 7) {
    exponents.push_back(std::bit_cast<std::uint32_t>(static_cast<float>(i) / 100));
  }
  check("ex2.approx.f32", f32, unary<mpfr_exp2>, MPFR_RNDN, 1, exponents);
  check("lg2.approx.f32", f32, unary<mpfr_log2>, MPFR_RNDN, 1);
  check("sin.approx.f32", f32, unary<mpfr_sin>, MPFR_RNDN, 1);
  check("cos.approx.f32", f32, unary<mpfr_cos>, MPFR_RNDN, 1);
  check("tanh.approx.f32", f32, unary<mpfr_tanh>, MPFR_RNDN, 1);
  check("ex2.approx.f16", f16, unary<mpfr_exp2>, MPFR_RNDN, 1);
  check("tanh.approx.bf16", bf16, unary<mpfr_tanh>, MPFR_RNDN, 1);
}

}  // namespace
}  // namespace wf::sim::test
