// Logic and shifts.
#include <algorithm>
#include <type_traits>

#include "simulator/instructions/types.hpp"

namespace wf::sim {
namespace {

constexpr Traits bitwise{.spread = Spread::bitwise};

Type take_logic_type(Decoder& d) {
  return take_type(d, {Type::pred, Type::b16, Type::b32, Type::b64});
}

void decode_binary(Decoder& d) {
  const Type type = take_logic_type(d);
  const auto [dest, in] = operands(d, type, {type, type});
  with_word(type, [&]<typename T>(T) {
    if (d.opcode() == "and")
      return d.map([](T a, T b) { return a & b; }, {dest}, in, bitwise.as({Primitive::bit_and}));
    if (d.opcode() == "or")
      return d.map([](T a, T b) { return a | b; }, {dest}, in, bitwise.as({Primitive::bit_or}));
    d.map([](T a, T b) { return a ^ b; }, {dest}, in, bitwise.as({Primitive::bit_xor}));
  });
}

void decode_not(Decoder& d) {
  const Type type = take_logic_type(d);
  const auto [dest, in] = operands(d, type, {type});
  with_word(type, [&]<typename T>(T) {
    d.map([](T a) { return ~a; }, {dest}, in, bitwise.as({Primitive::bit_not}));
  });
}

void decode_cnot(Decoder& d) {
  const Type type = take_type(d, {Type::b16, Type::b32, Type::b64});
  const auto [dest, in] = operands(d, type, {type});
  with_word(type, [&]<typename T>(T) {
    const T used = ~T{0} >> (width<T> - width_of(type));
    d.map_scalar([used](T a) { return T{(a & used) == 0}; }, {dest}, in);
  });
}

/// Bit `4a + 2b + c` of `table`, in each place.
u32 look_up(u32 table, u32 a, u32 b, u32 c) {
  const auto entry = [table](unsigned index) { return -(table >> index & 1); };
  const auto choose = [](u32 where, u32 set, u32 clear) {
    return (where & set) | (~where & clear);
  };
  const auto by_c = [&](unsigned index) { return choose(c, entry(index + 1), entry(index)); };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

void decode_lop3(Decoder& d) {
  const Type type = take_type(d, {Type::b32});
  const auto combine = d.take_one_of({"and", "or"});
  require_operands(d, combine ? 6 : 5);
  const ptx::Operand& target = d.operand(0);
  if (d.operand(4).kind != ptx::Operand::Kind::integer) d.reject("its table must be a constant");
  if (combine && target.kind != ptx::Operand::Kind::pair) d.reject("it needs d|p");
  const std::vector in{d.source(1, type), d.source(2, type), d.source(3, type)};
  const Slot dest = d.dest(combine ? target.elements[0] : target, type);
  d.map([table = static_cast<u32>(d.operand(4).bits)](u32 a, u32 b,
                                                      u32 c) { return look_up(table, a, b, c); },
        {dest}, in, bitwise);
  if (!combine) return;
  const Slot q = d.source(5, Type::pred);
  d.map_scalar([is_and = combine == 0](
                   u32 result, bool q) { return is_and ? result != 0 && q : result != 0 || q; },
               {d.dest(target.elements[1], Type::pred)}, {dest, q});
}

constexpr Traits shifted{.spread = Spread::moves, .controls = 0b10};

void decode_shl(Decoder& d) {
  const Type type = take_type(d, {Type::b16, Type::b32, Type::b64});
  const auto [dest, in] = operands(d, type, {type, Type::u32});
  with_word(type, [&]<typename T>(T) {
    d.map([](T a, u32 count) { return count < width<T> ? a << count : 0; }, {dest}, in,
          shifted.as({Primitive::shift_left}));
  });
}

void decode_shr(Decoder& d) {
  const Type type = d.take_type();
  with_integer(d, type, [&]<typename T>(T) {
    const auto [dest, in] = operands(d, type, {type, Type::u32});
    d.map(
        [](T a, u32 count) {
          if constexpr (std::is_signed_v<T>)
            return static_cast<T>(a >> std::min(count, width<T> - 1));
          return static_cast<T>(count < width<T> ? a >> count : 0);
        },
        {dest}, in, shifted.as(of_integers<T>(Primitive::shift_right)));
  });
}

void decode_shf(Decoder& d) {
  const Type type = take_type(d, {Type::b32});
  const auto direction = d.take_one_of({"l", "r"});
  const auto mode = d.take_one_of({"clamp", "wrap"});
  if (!direction || !mode) d.reject();
  const auto [dest, in] = operands(d, type, {type, type, Type::u32});
  d.map(
      [left = direction == 0, clamps = mode == 0](u32 low, u32 high, u32 count) {
        const u32 n = clamps ? std::min(count, 32U) : count % 32;
        return static_cast<u32>((u64{high} << 32 | low) >> (left ? 32 - n : n));
      },
      {dest}, in, {.spread = Spread::moves, .controls = 0b100});
}

const Family binary{{"and", "or", "xor"}, decode_binary};
const Family complement{"not", decode_not};
const Family cnot{"cnot", decode_cnot};
const Family lop3{"lop3", decode_lop3};
const Family shl{"shl", decode_shl};
const Family shr{"shr", decode_shr};
const Family shf{"shf", decode_shf};

}  // namespace
}  // namespace wf::sim
