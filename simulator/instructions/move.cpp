// mov, with its vector, packing and unpacking forms.
#include "simulator/instructions/move.hpp"

#include <span>
#include <utility>

#include "simulator/instructions/memory_modifiers.hpp"

namespace wf::sim {
namespace {

constexpr Traits moves{.spread = Spread::moves};

bool is_vector(const ptx::Operand& operand) { return operand.kind == ptx::Operand::Kind::vector; }

/// The width of each element of `vector` as a part of `type`.
unsigned part_width(const Decoder& d, const ptx::Operand& vector, Type type) {
  const std::size_t count = vector.elements.size();
  if (!ptx::is_bits(type) || (count != 1 && count != 2 && count != 4)) d.reject();
  if (width_of(type) / count < 8) d.reject();
  return width_of(type) / count;
}

/// Moves each element of a vector, or both halves of a `.b128`, which is a vector of two here.
void move_elements(Decoder& d, Type type, std::size_t count) {
  std::vector<Slot> values = d.sources(1, type);
  const std::vector<Slot> dests = d.dests(0, type);
  if (values.size() != count || dests.size() != count) d.reject();
  for (Slot& value : values) {
    const Slot source = std::exchange(value, d.temporary(type));
    d.copy(value, source);
  }
  for (std::size_t i = 0; i < count; ++i) d.copy(dests[i], values[i]);
}

void move_quadword(Decoder& d) {
  const bool packs = d.operand(1).elements.size() == 4;
  if (!packs && d.operand(0).elements.size() != 4) return move_elements(d, Type::b64, 2);
  const std::vector<Slot> words = packs ? d.sources(1, Type::b32) : d.dests(0, Type::b32);
  const std::vector<Slot> halves = packs ? d.dests(0, Type::b64) : d.sources(1, Type::b64);
  if (halves.size() != 2) d.reject();
  for (std::size_t i = 0; i < 2; ++i) {
    const std::span<const Slot> pair = std::span(words).subspan(2 * i, 2);
    packs ? emit_pack(d, halves[i], pair, 32) : emit_unpack(d, pair, halves[i], 32);
  }
}

void decode_mov(Decoder& d) {
  const unsigned length = take_vector_length(d);
  const Type type = d.take_type();
  require_operands(d, 2);
  if (length > 1) return move_elements(d, type, length);
  if (type == Type::b128) return move_quadword(d);
  if (is_vector(d.operand(1))) {
    const unsigned bits = part_width(d, d.operand(1), type);
    const std::vector<Slot> parts = d.sources(1, bit_type(bits));
    return emit_pack(d, d.dest(0, type), parts, bits);
  }
  const Slot source = d.source(1, type);
  if (!is_vector(d.operand(0))) return d.copy(d.dest(0, type), source);
  const unsigned bits = part_width(d, d.operand(0), type);
  emit_unpack(d, d.dests(0, bit_type(bits)), source, bits);
}

const Family mov{"mov", decode_mov};

}  // namespace

Type bit_type(unsigned bits) {
  return bits <= 8 ? Type::b8 : bits == 16 ? Type::b16 : bits == 32 ? Type::b32 : Type::b64;
}

void emit_pack(Decoder& d, Slot dest, Slots parts, unsigned bits) {
  if (parts.size() == 1) return d.copy(dest, parts[0]);
  if (parts.size() == 4) {
    const Slot low = d.temporary(bit_type(2 * bits));
    const Slot high = d.temporary(bit_type(2 * bits));
    emit_pack(d, low, parts.first(2), bits);
    emit_pack(d, high, parts.last(2), bits);
    return emit_pack(d, dest, {low, high}, 2 * bits);
  }
  const Traits packs = moves.as({.kind = Primitive::pack, .bits = static_cast<std::uint8_t>(bits)});
  if (bits == 32) {
    return d.map([](u32 low, u32 high) { return u64{high} << 32 | low; }, {dest}, parts, packs);
  }
  d.map([bits, used = (1U << bits) - 1](u32 low,
                                        u32 high) { return (high & used) << bits | (low & used); },
        {dest}, parts, packs);
}

void emit_unpack(Decoder& d, Slots parts, Slot source, unsigned bits) {
  if (parts.size() == 1) return d.copy(parts[0], source);
  if (parts.size() == 4) {
    const Slot low = d.temporary(bit_type(2 * bits));
    const Slot high = d.temporary(bit_type(2 * bits));
    emit_unpack(d, {low, high}, source, 2 * bits);
    emit_unpack(d, parts.first(2), low, bits);
    return emit_unpack(d, parts.last(2), high, bits);
  }
  const Traits unpacks =
      moves.as({.kind = Primitive::unpack, .bits = static_cast<std::uint8_t>(bits)});
  if (bits == 32) {
    return d.map([](u64 a) { return std::pair{static_cast<u32>(a), static_cast<u32>(a >> 32)}; },
                 parts, {source}, unpacks);
  }
  d.map([bits, used = (1U << bits) - 1](u32 a) { return std::pair{a & used, a >> bits & used}; },
        parts, {source}, unpacks);
}

}  // namespace wf::sim
