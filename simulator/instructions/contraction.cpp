#include "simulator/instructions/contraction.hpp"

#include "simulator/instructions/decode/builder.hpp"
#include "simulator/instructions/float_modifiers.hpp"

namespace wf::sim {
namespace {

Slot negated(Decoder& d, Slot value) {
  const Slot result = d.temporary(value.type);
  with_word(value.type, [&]<typename T>(T) {
    const T signs = is_half(value.type) ? 0x80008000 : T{1} << (width<T> - 1);
    d.map([signs](T a) { return a ^ signs; }, {result}, {value}, {.spread = Spread::bitwise});
  });
  return result;
}

/// `fused` in a launch that contracts, and otherwise `unfused`.
Slot by_schedule(Decoder& d, Slot fused, Slot unfused) {
  const Slot result = d.temporary(unfused.type);
  const Slot contracts =
      d.builder().launch_constant(LaunchConstant::Kind::contracts, 0, Type::pred);
  with_word(unfused.type, [&]<typename T>(T) {
    d.map([](T a, T b, s32 c) { return c < 0 ? a : b; }, {result}, {fused, unfused, contracts},
          {.spread = Spread::moves, .controls = 0b100, .primitive = {Primitive::select}});
  });
  return result;
}

}  // namespace

void contract(Decoder& d, std::vector<Slot>& sources) {
  FunctionBuilder& builder = d.builder();
  auto& [sums, factors] = builder.contractions();
  if (const auto product = factors.find(builder.instruction_index()); product != factors.end()) {
    for (const Slot factor : sources) {
      d.copy(product->second.emplace_back(builder.new_register(factor.type, false)), factor);
    }
  }
  const auto sum = sums.find(builder.instruction_index());
  if (sum == sums.end()) return;
  const ptx::Contraction& contraction = sum->second;
  const std::vector<Slot>& kept = factors[contraction.product];
  if (kept.empty()) return;  // The product was refused.

  const Slot rounded = sources[contraction.source];
  const Slot one = d.constant(one_of(rounded.type), rounded.type);
  sources = {by_schedule(d, contraction.negated ? negated(d, kept[0]) : kept[0], rounded),
             by_schedule(d, kept[1], one), sources[1 - contraction.source]};
  if (d.opcode() == "sub") {
    Slot& subtrahend = sources[contraction.source == 0 ? 2 : 0];
    subtrahend = negated(d, subtrahend);
  }
}

}  // namespace wf::sim
