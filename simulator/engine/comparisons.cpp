#include "simulator/engine/comparisons.hpp"

#include <algorithm>
#include <cmath>

#include "simulator/engine/executor.hpp"
#include "simulator/engine/float_layout.hpp"

namespace wf::sim {
namespace {

bool is_immediate(const Warp& warp, Slot slot) {
  const auto holds_it = [&](const LaunchConstant& each) { return each.slot.offset == slot.offset; };
  return slot.bank == Bank::constant &&
         std::ranges::none_of(warp.frame->code->launch_constants, holds_it);
}

long double number_in(const Warp& warp, Slot slot, unsigned lane) {
  const std::uint64_t bits = warp.bits(slot, lane);
  if (const auto layout = float_layout(slot.type)) return layout->value(bits, 0);
  // Equality has no sign, and small negative numbers are commoner than huge ones.
  const unsigned unused = 64 - 8 * ptx::size_of(slot.type);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

}  // namespace

void trace_comparison(const Warp& warp, const Op& op, LaneMask lanes) {
  const std::string_view mnemonic = op.site->mnemonic;
  if (op.sources != 2 || op.source(0).type == ptx::Type::pred ||
      !(mnemonic.starts_with("setp.") || mnemonic.starts_with("min.") ||
        mnemonic.starts_with("max."))) {
    return;
  }
  const bool is_first = is_immediate(warp, op.source(0));
  if (is_first == is_immediate(warp, op.source(1))) return;
  const Slot compared = op.source(is_first ? 1 : 0);
  Comparison comparison{.site = reinterpret_cast<std::uintptr_t>(&op),
                        .constant = number_in(warp, op.source(is_first ? 0 : 1), 0),
                        .is_real = float_layout(compared.type).has_value()};
  unsigned told = 0;
  for (const unsigned lane : EachLane{lanes}) {
    const long double value = comparison.value = number_in(warp, compared, lane);
    const unsigned side = value < comparison.constant ? 1 : value > comparison.constant ? 2 : 4;
    if (std::isnan(value) || (told & side) != 0) continue;
    told |= side;
    warp.executor->on_comparison(comparison);
  }
}

}  // namespace wf::sim
