// Comparison and selection.
#include <array>
#include <cmath>
#include <utility>

#include "simulator/instructions/convert.hpp"
#include "simulator/instructions/float_modifiers.hpp"
#include "simulator/instructions/half_float.hpp"
#include "simulator/instructions/move.hpp"

namespace wf::sim {
namespace {

/// Each is false where an operand is NaN.
enum class Relation : std::uint8_t { equal, less, less_or_equal, less_or_greater, ordered };

/// Every comparison operator is one of a few relations, so few handlers serve them all.
struct Comparison {
  Relation relation = Relation::equal;
  bool swapped = false;
  bool negated = false;
};

Comparison take_integer_comparison(Decoder& d, Type type) {
  auto index = d.take_one_of({"lt", "le", "gt", "ge", "eq", "ne"});
  if (!index && ptx::is_unsigned(type)) index = d.take_one_of({"lo", "ls", "hi", "hs"});
  constexpr std::array<Comparison, 6> comparisons{{
      {Relation::less},
      {Relation::less, true, true},
      {Relation::less, true},
      {Relation::less, false, true},
      {Relation::equal},
      {Relation::equal, false, true},
  }};
  if (!index || (ptx::is_bits(type) && comparisons[*index].relation != Relation::equal)) d.reject();
  return comparisons[*index];
}

Comparison take_float_comparison(Decoder& d) {
  constexpr std::array<Comparison, 7> comparisons{{
      {Relation::equal},
      {Relation::less_or_greater},
      {Relation::less},
      {Relation::less_or_equal},
      {Relation::less, true},
      {Relation::less_or_equal, true},
      {Relation::ordered},
  }};
  if (const auto index = d.take_one_of({"eq", "ne", "lt", "le", "gt", "ge", "num"})) {
    return comparisons[*index];
  }
  // Each unordered operator is the negation of the ordered one in the same place.
  const auto index = d.take_one_of({"neu", "equ", "geu", "gtu", "leu", "ltu", "nan"});
  if (!index) d.reject();
  return {comparisons[*index].relation, comparisons[*index].swapped, true};
}

template <typename T>
void emit_relation(Decoder& d, Comparison comparison, Slot dest, Slot a, Slot b) {
  if (comparison.swapped) std::swap(a, b);
  const auto emit = [&]<typename Test>(Test, Primitive::Kind of_floats,
                                       Primitive::Kind of_words = Primitive::none) {
    Primitive primitive =
        std::is_integral_v<T> ? of_integers<T>(of_words) : of_singles<T>(of_floats);
    primitive.is_negated = comparison.negated;
    const u32 if_false = comparison.negated ? ~0U : 0U;
    d.map([if_false](T x, T y) { return to_word<bool>(Test{}(x, y)) ^ if_false; }, {dest}, {a, b},
          {.primitive = primitive});
  };
  if constexpr (std::is_floating_point_v<T>) {
    switch (comparison.relation) {
      case Relation::less_or_equal:
        return emit([](T x, T y) { return x <= y; }, Primitive::float_less_or_equal);
      case Relation::less_or_greater:
        return emit([](T x, T y) { return x < y || x > y; }, Primitive::float_less_or_greater);
      case Relation::ordered:
        return emit([](T x, T y) { return !std::isunordered(x, y); }, Primitive::float_ordered);
      default: break;
    }
  }
  if (comparison.relation == Relation::equal)
    return emit([](T x, T y) { return x == y; }, Primitive::float_equal, Primitive::equal);
  emit([](T x, T y) { return x < y; }, Primitive::float_less, Primitive::less);
}

/// The values that operand `index` holds: one, or two for a packed type. Halves are widened.
std::vector<Slot> comparands(Decoder& d, std::size_t index, Type type, bool ftz) {
  const Slot source = d.source(index, type);
  std::vector<Slot> values = halves(d, type, ftz ? flushed(d, type, source) : source);
  if (!is_half(type)) return values;
  for (Slot& value : values) {
    const Slot half = std::exchange(value, d.temporary(Type::f32));
    emit_widen(d, type, value, half);
  }
  return values;
}

/// Compares operands 1 and 2 into `results`, one predicate for each value of `type`.
void emit_comparison(Decoder& d, Type type, Slots results) {
  const bool is_float = type == Type::f32 || type == Type::f64 || is_half(type);
  const Comparison comparison =
      is_float ? take_float_comparison(d) : take_integer_comparison(d, type);
  const bool ftz = is_one_of(type, {Type::f32, Type::f16, Type::f16x2}) && d.take("ftz");
  const std::vector<Slot> a = comparands(d, 1, type, ftz);
  const std::vector<Slot> b = comparands(d, 2, type, ftz);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto emit = [&]<typename T>(T) {
      emit_relation<T>(d, comparison, results[i], a[i], b[i]);
    };
    if (is_float) {
      with_float(d, is_half(type) ? Type::f32 : type, emit);
    } else {
      with_integer(d, type, emit);
    }
  }
}

std::vector<Slot> predicates(Decoder& d, std::size_t count) {
  std::vector<Slot> slots(count);
  for (Slot& slot : slots) slot = d.temporary(Type::pred);
  return slots;
}

/// Takes `.and`, `.or` or `.xor`, and if there is one joins each of `results` with operand 3.
void emit_combination(Decoder& d, Slots results) {
  const auto combine = d.take_one_of({"and", "or", "xor"});
  require_operands(d, combine ? 4 : 3);
  if (!combine) return;
  const Slot c = d.source(3, Type::pred);
  constexpr std::array kinds{Primitive::bit_and, Primitive::bit_or, Primitive::bit_xor};
  for (const Slot result : results) {
    d.map([how = *combine](u32 t, u32 c) { return how == 0   ? t & c
                                                  : how == 1 ? t | c
                                                             : t ^ c; },
          {result}, {result, c}, {.spread = Spread::bitwise, .primitive = {kinds[*combine]}});
  }
}

void decode_setp(Decoder& d) {
  const Type type = d.take_type();
  const std::vector<Slot> dests = d.dests(0, Type::pred);
  const std::size_t values = is_packed_half(type) ? 2 : 1;
  if (dests.size() < values || dests.size() > 2) d.reject();
  if (dests.size() == 1 && d.operand_count() == 3) return emit_comparison(d, type, dests);

  const std::vector<Slot> results = predicates(d, dests.size());
  emit_comparison(d, type, std::span(results).first(values));
  if (values < results.size()) {
    d.map([](u32 t) { return ~t; }, {results[1]}, {results[0]},
          {.spread = Spread::bitwise, .primitive = {Primitive::bit_not}});
  }
  emit_combination(d, results);
  for (std::size_t i = 0; i < dests.size(); ++i) d.copy(dests[i], results[i]);
}

void emit_select(Decoder& d, Type type, Slot dest, Slot a, Slot b, Slot condition) {
  with_word(type, [&]<typename T>(T) {
    d.map([](T a, T b, s32 c) { return c < 0 ? a : b; }, {dest}, {a, b, condition},
          {.spread = Spread::select, .primitive = {Primitive::select}});
  });
}

/// What `set` writes for true, in one value of `type`.
u32 truth_in(const Decoder& d, Type type) {
  if (type == Type::f32) return std::bit_cast<u32>(1.0F);
  if (is_half(type)) return is_bfloat(type) ? Bf16::one : F16::one;
  if (!is_one_of(type, {Type::u16, Type::s16, Type::u32, Type::s32})) d.reject();
  return ~0U;
}

void decode_set(Decoder& d) {
  const Type to = d.take_type();
  const Type type = d.take_type();
  const bool is_packed = is_packed_half(type);
  if (is_packed ? width_of(to) != 32 || to == Type::f32 : is_packed_half(to)) d.reject();
  const std::vector<Slot> results = predicates(d, is_packed ? 2 : 1);
  emit_comparison(d, type, results);
  emit_combination(d, results);

  const Slot dest = d.dest(0, to);
  std::vector<Slot> parts{dest};
  if (is_packed) parts = {d.temporary(Type::b16), d.temporary(Type::b16)};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    d.map([truth = truth_in(d, to)](u32 t) { return t & truth; }, {parts[i]}, {results[i]});
  }
  if (is_packed) emit_pack(d, dest, parts, 16);
}

Type take_selected_type(Decoder& d) {
  const Type type = d.take_type();
  if (width_of(type) < 16 || width_of(type) > 64) d.reject();
  return type;
}

void decode_selp(Decoder& d) {
  const Type type = take_selected_type(d);
  const auto [dest, in] = operands(d, type, {type, type, Type::pred});
  emit_select(d, type, dest, in[0], in[1], in[2]);
}

void decode_slct(Decoder& d) {
  const Type type = take_selected_type(d);
  const Type tested = take_type(d, {Type::s32, Type::f32});
  const auto [dest, in] = operands(d, type, {type, type, tested});
  const Slot condition = d.temporary(Type::pred);
  if (tested == Type::s32) {
    d.map_scalar([](s32 c) { return c >= 0; }, {condition}, {in[2]});
  } else {
    d.map_scalar([ftz = d.take("ftz")](float c) { return (ftz ? flush(c) : c) >= 0; }, {condition},
                 {in[2]});
  }
  emit_select(d, type, dest, in[0], in[1], condition);
}

const Family setp{"setp", decode_setp};
const Family set{"set", decode_set};
const Family selp{"selp", decode_selp};
const Family slct{"slct", decode_slct};

}  // namespace
}  // namespace wf::sim
