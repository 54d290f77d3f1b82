#include "simulator/instructions/butterfly.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "simulator/ptx/lanes.hpp"

namespace wf::sim {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Instruction;
using ptx::Operand;

constexpr unsigned all_bits = warp_size - 1;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_butterfly(const Instruction& instruction) {
  return instruction.opcode == "shfl" && std::ranges::count(instruction.modifiers, "bfly") != 0 &&
         instruction.operands.size() > 2;
}

bool names(const Operand& operand, std::uint32_t reg) {
  if (operand.kind == Kind::reg) return operand.index == reg;
  return operand.kind != Kind::address &&
         std::ranges::any_of(operand.elements, [&](const Operand& one) { return names(one, reg); });
}

/// Follows a value back through the instructions before it, as if they had no branches.
class Slice {
 public:
  explicit Slice(std::span<const Instruction> code) : code_(code) {}

  /// The bits of a lane's number that `value` does not depend on, rounding aside.
  unsigned free_bits(const Operand& value, const Instruction* user) {
    if (value.kind == Kind::special) {
      return value.name.starts_with("%cta") || value.name.starts_with("%n") ? all_bits : 0;
    }
    if (value.kind != Kind::reg) return free_bits(value.elements, user);
    const Instruction* maker = maker_of(value, user);
    if (maker == nullptr || --steps_left_ < 0) return 0;
    const auto sources = std::span(maker->operands).subspan(1);
    const bool rounds = is_among(maker->opcode, {"add", "mul", "fma"}) &&
                        maker->mnemonic.find('f', 3) != std::string_view::npos;
    if (rounds || maker->opcode == "selp") {
      for (const Operand& source : sources) {
        if (const auto bits = bits_after_step(source, maker)) return *bits;
      }
    }
    const bool is_lanewise =
        is_among(maker->opcode, {"mov", "cvt", "cvta", "ld",  "add", "sub",  "mul",  "mad",   "fma",
                                 "div", "rcp", "neg",  "abs", "min", "max",  "sqrt", "rsqrt", "ex2",
                                 "lg2", "shl", "shr",  "and", "or",  "setp", "selp", "prmt"});
    return is_lanewise ? free_bits(sources, maker) : 0;
  }

  bool has_step = false;

 private:
  unsigned free_bits(std::span<const Operand> values, const Instruction* user) {
    unsigned bits = all_bits;
    for (std::size_t i = 0; bits != 0 && i < values.size(); ++i) bits &= free_bits(values[i], user);
    return bits;
  }

  /// Of a step over `value` and the lane's own, if `value` comes from a butterfly shuffle.
  std::optional<unsigned> bits_after_step(const Operand& value, const Instruction* user) {
    const Instruction* maker = origin_of(value, user);
    if (maker == nullptr || !is_butterfly(*maker)) return std::nullopt;
    const Operand* distance = &maker->operands[2];
    if (const Instruction* constant = maker_of(*distance, maker);
        constant != nullptr && constant->opcode == "mov") {
      distance = &constant->operands[1];
    }
    if (distance->kind != Kind::integer) return std::nullopt;
    has_step = true;
    return (distance->bits & all_bits) | free_bits(maker->operands[1], maker);
  }

  /// Looks through the moves that split and join a double, and the conversions that widen a half.
  const Instruction* origin_of(const Operand& value, const Instruction* user) const {
    const Instruction* maker = maker_of(value, user);
    if (maker == nullptr || !is_among(maker->opcode, {"mov", "cvt"})) return maker;
    const Operand& source = maker->operands[1];
    return origin_of(source.elements.empty() ? source : source.elements[0], maker);
  }

  /// Null if it is not known.
  const Instruction* maker_of(const Operand& value, const Instruction* user) const {
    while (value.kind == Kind::reg && user != code_.data()) {
      --user;
      if (user->operands.size() < 2 || !names(user->operands[0], value.index)) continue;
      return user->guard ? nullptr : user;
    }
    return nullptr;
  }

  std::span<const Instruction> code_;
  int steps_left_ = 128;
};

}  // namespace

bool has_butterfly(const ptx::Body& body) {
  return std::ranges::any_of(body.instructions, is_butterfly);
}

std::uint8_t butterfly_of(const ptx::Body& body, std::size_t instruction, const Operand& value) {
  constexpr std::size_t farthest = 4096;
  const std::size_t first = instruction - std::min(instruction, farthest);
  const auto before = std::span(body.instructions).subspan(first, instruction - first);
  if (std::ranges::none_of(before, is_butterfly)) return 0;
  Slice slice(before);
  const unsigned bits = slice.free_bits(value, before.data() + before.size());
  return slice.has_step ? bits : 0;
}

}  // namespace wf::sim
