#include "simulator/instructions/decode/decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "simulator/engine/float_layout.hpp"
#include "simulator/engine/module.hpp"
#include "simulator/instructions/decode/builder.hpp"
#include "simulator/instructions/decode/counters.hpp"

namespace wf::sim {
namespace {

std::unordered_map<std::string_view, Family::Decode>& families() {
  // Never destroyed: a program may launch a kernel from a static's destructor.
  static auto& table = *new std::unordered_map<std::string_view, Family::Decode>;
  return table;
}

constexpr std::size_t most_modifiers = 64;

}  // namespace

Family::Family(std::string_view opcode, Decode decode) {
  if (!families().emplace(opcode, decode).second) {
    throw std::logic_error(fmt::format("two instruction families claim '{}'", opcode));
  }
}

Family::Family(std::initializer_list<std::string_view> opcodes, Decode decode) {
  for (const std::string_view opcode : opcodes) const Family one(opcode, decode);
}

Family::Decode Family::find(std::string_view opcode) {
  const auto family = families().find(opcode);
  return family == families().end() ? nullptr : family->second;
}

Decoder::Decoder(FunctionBuilder& builder, const ptx::Instruction& instruction)
    : builder_(builder), instruction_(instruction) {
  if (instruction.modifiers.size() > most_modifiers) reject("too many modifiers");
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) reject("too few operands");
  return instruction_.operands[index];
}

void Decoder::reject(std::string_view why) const { throw Rejection{std::string(why)}; }

template <typename Accept>
std::optional<std::string_view> Decoder::take_if(Accept accept) {
  for (std::size_t i = 0; i < instruction_.modifiers.size(); ++i) {
    if ((taken_ >> i & 1) == 0 && accept(instruction_.modifiers[i])) {
      taken_ |= std::uint64_t{1} << i;
      return instruction_.modifiers[i];
    }
  }
  return std::nullopt;
}

bool Decoder::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<std::size_t> Decoder::take_one_of(std::initializer_list<std::string_view> choices) {
  const std::string_view* choice = nullptr;
  const auto taken = take_if([&](std::string_view modifier) {
    choice = std::ranges::find(choices, modifier);
    return choice != choices.end();
  });
  return taken ? std::optional<std::size_t>(choice - choices.begin()) : std::nullopt;
}

std::optional<std::string_view> Decoder::take_prefixed(std::string_view prefix) {
  return take_if([&](std::string_view modifier) { return modifier.starts_with(prefix); });
}

ptx::Type Decoder::take_type() {
  const auto name =
      take_if([](std::string_view modifier) { return ptx::type_named(modifier).has_value(); });
  if (!name) reject();
  return *ptx::type_named(*name);
}

ptx::Space Decoder::take_space() {
  using enum ptx::Space;
  // A shared address names its block itself.
  constexpr std::array spaces{global, constant, shared, shared, shared, local, param, param, param};
  const auto index = take_one_of({"global", "const", "shared", "shared::cta", "shared::cluster",
                                  "local", "param", "param::entry", "param::func"});
  return index ? spaces[*index] : generic;
}

void Decoder::finish() const {
  for (std::size_t i = 0; i < instruction_.modifiers.size(); ++i) {
    if ((taken_ >> i & 1) == 0) reject();
  }
}

bool Decoder::uses_vector_code() const { return builder_.kernel().program().uses_vector_code(); }

void Decoder::copy(Slot dest, Slot source) {
  constexpr Traits copies{.spread = Spread::moves, .primitive = {Primitive::copy}};
  if (dest.lane_bytes == 8) {
    map([](std::uint64_t a) { return a; }, {dest}, {source}, copies);
  } else {
    map([](std::uint32_t a) { return a; }, {dest}, {source}, copies);
  }
  builder_.last_op().is_copy = true;
}

void Decoder::emit_lanewise(Handler portable, Handler vector, LanewiseShape shape, Slots dests,
                            Slots sources, Traits traits, std::span<const std::byte> state) {
  if (dests.size() != shape.dests || sources.size() != shape.sources) {
    reject("wrong number of operands");
  }
  unsigned index = 0;
  for (const Slots& slots : {dests, sources}) {
    for (const Slot slot : slots) {
      const bool is_wide = (shape.wide_operands >> index++ & 1) != 0;
      if (is_wide != (slot.lane_bytes == 8)) reject("an operand has the wrong width");
    }
  }
  const bool is_vector = vector != nullptr && uses_vector_code();
  emit_op(is_vector ? vector : portable, dests, sources, traits, state, shape.counts_specials);
}

void Decoder::emit_op(Handler handler, Slots dests, Slots sources, Traits traits,
                      std::span<const std::byte> state, bool counts_specials) {
  if (traits.spread == Spread::select) {
    DraftOp& count =
        builder_.push_own(Flow::plain, select_counter(uses_vector_code()), {}, {sources[2]});
    count.op.counter = builder_.take_counters(3);
    count.site.traits.primitive = {Primitive::count_select};
  }
  DraftOp& draft = builder_.push(handler, dests, sources, traits, state);
  const bool computes = traits.spread == Spread::all || traits.spread == Spread::custom;
  if (!computes || dests.empty() || !float_layout(dests[0].type)) return;
  draft.site.makes_floats = true;
  const std::uint32_t counter = builder_.take_counters(3);
  if (counts_specials) {
    draft.op.counter = counter;
  } else {
    DraftOp& count = builder_.push_own(Flow::plain, result_counter(dests[0].type), {}, {dests[0]});
    count.op.counter = counter;
    count.site.traits.primitive = {Primitive::count_result};
  }
}

}  // namespace wf::sim
