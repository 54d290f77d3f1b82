// Single- and double-precision arithmetic.
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "simulator/instructions/approximate.hpp"
#include "simulator/instructions/arithmetic.hpp"
#include "simulator/instructions/contraction.hpp"
#include "simulator/instructions/convert.hpp"
#include "simulator/instructions/float_modifiers.hpp"
#include "simulator/instructions/move.hpp"

namespace wf::sim {
namespace {

template <typename T, std::size_t>
using Repeated = T;

/// `Operation` in one lane, with its NaN and `.ftz` rules.
template <typename Float, bool ftz, typename Operation, typename Indices>
struct Lane;

template <typename Float, bool ftz, typename Operation, std::size_t... index>
struct Lane<Float, ftz, Operation, std::index_sequence<index...>> {
  Float operator()(Repeated<Float, index>... values) const {
    if constexpr (ftz) {
      return canonical(flush(Operation{}(flush(values)...)));
    } else {
      return canonical(Operation{}(values...));
    }
  }
};

Operands operands_of(Decoder& d, Type type, std::size_t arity) {
  if (arity == 1) return operands(d, type, {type});
  return arity == 2 ? operands(d, type, {type, type}) : operands(d, type, {type, type, type});
}

/// Emits an f32 operation, with or without `.ftz`. `kind` is its primitive, if it has one.
template <std::size_t arity, typename Operation>
void map_single(Decoder& d, Operation, Rounding rounding, bool ftz, const Operands& io,
                Primitive::Kind kind = Primitive::none) {
  const Primitive primitive{.kind = kind, .flushes = ftz};
  using Indices = std::make_index_sequence<arity>;
  if (ftz)
    return map_rounded(d, Lane<float, true, Operation, Indices>{}, rounding, io.dest, io.sources,
                       primitive);
  map_rounded(d, Lane<float, false, Operation, Indices>{}, rounding, io.dest, io.sources,
              primitive);
}

/// The same, or an f64 one, as the destination's type says.
template <std::size_t arity, typename Operation>
void map_either(Decoder& d, Operation operation, Primitive::Kind kind, Rounding rounding, bool ftz,
                const Operands& io) {
  if (io.dest.type == Type::f32) return map_single<arity>(d, operation, rounding, ftz, io, kind);
  map_rounded(d, Lane<double, false, Operation, std::make_index_sequence<arity>>{}, rounding,
              io.dest, io.sources);
}

/// Emits `op{.ftz}.f32`.
template <std::size_t arity, typename Operation>
void emit_single(Decoder& d, Operation operation) {
  map_single<arity>(d, operation, Rounding::nearest, d.take("ftz"),
                    operands_of(d, Type::f32, arity));
}

/// Emits `op{.ftz}.f32` or `op.f64`.
template <std::size_t arity, typename Operation>
void emit_either(Decoder& d, Type type, Operation operation, Primitive::Kind kind,
                 Rounding rounding = Rounding::nearest) {
  map_either<arity>(d, operation, kind, rounding, type == Type::f32 && d.take("ftz"),
                    operands_of(d, type, arity));
}

// Under `.ftz`, a GPU flushes these results even where they would round up to the least normal
// number. The products in double precision are exact.
constexpr double least_normal = std::numeric_limits<float>::min();

float product_flushed_early(float a, float b) {
  return std::abs(double{a} * b) < least_normal ? std::copysign(0.0F, a * b) : a * b;
}

float quotient_flushed_early(float a, float b) {
  return std::abs(a) < std::abs(b) * least_normal ? std::copysign(0.0F, a / b) : a / b;
}

/// Emits the instruction's add, sub or mul, or with three sources a fused multiply and add.
void emit_basic(Decoder& d, Rounding rounding, bool ftz, const Operands& io) {
  const std::string_view opcode = d.opcode();
  if (io.sources.size() == 3) {
    map_either<3>(
        d, [](auto a, auto b, auto c) { return std::fma(a, b, c); }, Primitive::float_multiply_add,
        rounding, ftz, io);
  } else if (opcode == "add") {
    map_either<2>(d, [](auto a, auto b) { return a + b; }, Primitive::float_add, rounding, ftz, io);
  } else if (opcode == "sub") {
    map_either<2>(
        d, [](auto a, auto b) { return a - b; }, Primitive::float_subtract, rounding, ftz, io);
  } else if (ftz && rounding == Rounding::nearest) {
    d.map([](float a, float b) { return canonical(product_flushed_early(flush(a), flush(b))); },
          {io.dest}, io.sources);
  } else {
    map_either<2>(
        d, [](auto a, auto b) { return a * b; }, Primitive::float_multiply, rounding, ftz, io);
  }
}

/// 0 for an opcode that `emit_basic` does not take.
std::size_t basic_arity(std::string_view opcode) {
  if (opcode == "fma" || opcode == "mad") return 3;
  return opcode == "add" || opcode == "sub" || opcode == "mul" ? 2 : 0;
}

/// The operands of `add.f32.f16` and its kin, where all sources but the last are halves.
Operands mixed_operands(Decoder& d, Type half) {
  if (d.opcode() == "mul" || d.opcode() == "mad") d.reject();
  Operands io = d.opcode() == "fma" ? operands(d, Type::f32, {half, half, Type::f32})
                                    : operands(d, Type::f32, {half, Type::f32});
  for (Slot& source : std::span(io.sources).first(io.sources.size() - 1)) {
    const Slot narrow = std::exchange(source, d.temporary(Type::f32));
    emit_widen(d, half, source, narrow);
  }
  return io;
}

void decode_basic(Decoder& d, Type type) {
  const Rounding rounding = take_rounding(d).value_or(Rounding::nearest);
  const auto half = type == Type::f32 ? d.take_one_of({"f16", "bf16"}) : std::nullopt;
  Operands io = half ? mixed_operands(d, half == 0 ? Type::f16 : Type::bf16)
                     : operands_of(d, type, basic_arity(d.opcode()));
  contract(d, io.sources);
  emit_basic(d, rounding, type == Type::f32 && !half && d.take("ftz"), io);
  if (type == Type::f32 && d.take("sat")) emit_saturate(d, type, io.dest, io.dest);
}

/// The correctly rounded result is within the bounds of `approximation`, a form of f32 only.
Rounding take_rounding_or(Decoder& d, Type type, std::string_view approximation) {
  if (type == Type::f32 && d.take(approximation)) return Rounding::nearest;
  return take_required_rounding(d);
}

/// `io` has the dividend and the divisor.
void emit_quotient(Decoder& d, Rounding rounding, const Operands& io) {
  if (io.dest.type == Type::f32 && d.take("ftz")) {
    return map_rounded(
        d, [](float a, float b) { return canonical(quotient_flushed_early(flush(a), flush(b))); },
        rounding, io.dest, io.sources);
  }
  map_either<2>(
      d, [](auto a, auto b) { return a / b; }, Primitive::float_divide, rounding, false, io);
}

void decode_div(Decoder& d, Type type) {
  if (type == Type::f32 && d.take("approx")) {
    return emit_single<2>(d, [](float a, float b) { return approximate::div(a, b); });
  }
  emit_quotient(d, take_rounding_or(d, type, "full"), operands_of(d, type, 2));
}

template <typename Function>
void emit_on_high_word(Decoder& d, Function) {
  const auto [dest, in] = operands(d, Type::f64, {Type::f64});
  d.map_scalar([](double a) { return approximate::on_high_word(Function{}, a); }, {dest}, in);
}

void decode_rcp(Decoder& d, Type type) {
  if (type == Type::f64 && d.take("approx")) {
    if (!d.take("ftz")) d.reject();
    return emit_on_high_word(d, [](double a) { return 1 / a; });
  }
  const auto [dest, in] = operands_of(d, type, 1);
  const Slot one = d.constant(one_of(type), type);
  emit_quotient(d, take_rounding_or(d, type, "approx"), {dest, {one, in[0]}});
}

void decode_sqrt(Decoder& d, Type type) {
  emit_either<1>(
      d, type, [](auto a) { return std::sqrt(a); }, Primitive::float_root,
      take_rounding_or(d, type, "approx"));
}

void decode_rsqrt(Decoder& d, Type type) {
  if (type == Type::f32) {
    emit_single<1>(d, [](float a) { return approximate::rsqrt(a); });
  } else if (d.take("ftz")) {
    emit_on_high_word(d, [](double a) { return 1 / std::sqrt(a); });
  } else {
    const auto [dest, in] = operands(d, type, {type});
    // Two roundings in double could pass the one ulp that rsqrt() is documented to keep.
    d.map_scalar(
        [](double a) { return static_cast<double>(1 / std::sqrt(static_cast<long double>(a))); },
        {dest}, in);
  }
}

void emit_library_function(Decoder& d, float (*function)(float), bool ftz) {
  const auto [dest, in] = operands(d, Type::f32, {Type::f32});
  d.map_scalar([=](float a) { return canonical(ftz ? flush(function(flush(a))) : function(a)); },
               {dest}, in);
}

void decode_approximate(Decoder& d, Type type) {
  if (!d.take("approx")) d.reject();
  const std::string_view opcode = d.opcode();
  if (opcode == "rsqrt") return decode_rsqrt(d, type);
  if (type != Type::f32) d.reject();
  if (opcode == "lg2") return emit_library_function(d, approximate::lg2, d.take("ftz"));
  if (opcode == "sin") return emit_library_function(d, approximate::sin, d.take("ftz"));
  if (opcode == "cos") return emit_library_function(d, approximate::cos, d.take("ftz"));
  if (opcode == "tanh") return emit_library_function(d, approximate::tanh, false);
  if (opcode != "ex2") d.reject();
  emit_single<1>(d, [](float a) { return approximate::ex2(a); });
}

/// The manual leaves a NaN's bits open here. Only the sign changes, as in IEEE 754.
void decode_sign(Decoder& d, Type type) {
  const auto [dest, in] = operands(d, type, {type});
  const Slot source = type == Type::f32 && d.take("ftz") ? flushed(d, type, in[0]) : in[0];
  with_float(d, type, [&]<typename T>(T) {
    if (d.opcode() == "neg")
      return d.map([](T a) { return -a; }, {dest}, {source},
                   {.primitive = of_singles<T>(Primitive::float_negate)});
    d.map([](T a) { return std::abs(a); }, {dest}, {source},
          {.primitive = of_singles<T>(Primitive::float_magnitude)});
  });
}

void decode_min_max(Decoder& d, Type type) {
  const Extremum form =
      type == Type::f32 ? Extremum::take(d) : Extremum{.is_max = d.opcode() == "max"};
  const bool has_three = type == Type::f32 && d.operand_count() == 4;
  if (form.is_plain() && !has_three) {
    if (form.is_max) {
      emit_either<2>(
          d, type, [](auto a, auto b) { return extremum<true>(a, b); }, Primitive::float_maximum);
    } else {
      emit_either<2>(
          d, type, [](auto a, auto b) { return extremum<false>(a, b); }, Primitive::float_minimum);
    }
    return;
  }
  auto [dest, in] = operands_of(d, type, has_three ? 3 : 2);
  if (d.take("ftz")) {
    for (Slot& source : in) source = flushed(d, type, source);
  }
  const Slot first_two = has_three ? d.temporary(type) : dest;
  d.map_scalar(form, {first_two}, {in[0], in[1]});
  if (has_three) d.map_scalar(form, {dest}, {first_two, in[2]});
}

void decode_copysign(Decoder& d) {
  const Type type = take_type(d, {Type::f32, Type::f64});
  const auto [dest, in] = operands(d, type, {type, type});
  with_float(d, type, [&]<typename T>(T) {
    d.map([](T sign, T magnitude) { return std::copysign(magnitude, sign); }, {dest}, in);
  });
}

void decode_testp(Decoder& d) {
  const Type type = take_type(d, {Type::f32, Type::f64});
  const auto test =
      d.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (!test) d.reject();
  const auto [dest, in] = operands(d, Type::pred, {type});
  with_float(d, type, [&]<typename T>(T) {
    d.map_scalar(
        [test = *test](T a) {
          const bool subnormal = std::fpclassify(a) == FP_SUBNORMAL;
          const bool holds[] = {std::isfinite(a),
                                std::isinf(a),
                                !std::isnan(a),
                                std::isnan(a),
                                std::isfinite(a) && !subnormal,
                                subnormal};
          return holds[test];
        },
        {dest}, in);
  });
}

const Family copy_sign{"copysign", decode_copysign};
const Family testp{"testp", decode_testp};

}  // namespace

void decode_float_arithmetic(Decoder& d, Type type) {
  const std::string_view opcode = d.opcode();
  if (basic_arity(opcode) != 0) return decode_basic(d, type);
  if (opcode == "div") return decode_div(d, type);
  if (opcode == "rcp") return decode_rcp(d, type);
  if (opcode == "sqrt") return decode_sqrt(d, type);
  if (opcode == "abs" || opcode == "neg") return decode_sign(d, type);
  if (opcode == "min" || opcode == "max") return decode_min_max(d, type);
  decode_approximate(d, type);
}

void decode_float_pair_arithmetic(Decoder& d) {
  const std::size_t arity = basic_arity(d.opcode());
  if (arity == 0 || d.opcode() == "mad") d.reject();
  const Rounding rounding = take_rounding(d).value_or(Rounding::nearest);
  const bool ftz = d.take("ftz");
  const auto [dest, in] = operands_of(d, Type::b64, arity);
  Operands low{d.temporary(Type::f32)};
  Operands high{d.temporary(Type::f32)};
  for (const Slot pair : in) {
    low.sources.push_back(d.temporary(Type::f32));
    high.sources.push_back(d.temporary(Type::f32));
    emit_unpack(d, {low.sources.back(), high.sources.back()}, pair, 32);
  }
  emit_basic(d, rounding, ftz, low);
  emit_basic(d, rounding, ftz, high);
  emit_pack(d, dest, {low.dest, high.dest}, 32);
}

}  // namespace wf::sim
