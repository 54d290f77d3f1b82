#include "simulator/engine/undefined_flow.hpp"

#include <algorithm>
#include <vector>

#include "simulator/engine/executor.hpp"

namespace wf::sim {
namespace {

using ptx::Type;

constexpr std::uint64_t everything = UINT64_MAX;

bool is_packed(Type type) {
  return type == Type::f16x2 || type == Type::bf16x2 || type == Type::u16x2 || type == Type::s16x2;
}

Undefined computed(std::uint64_t bits, OriginId origin) { return {bits, origin | computed_flag}; }

/// Copying, packing and unpacking leave each byte either defined or not.
bool splits_a_byte(std::uint64_t bits) { return ((bits ^ bits >> 1) & 0x7f7f7f7f7f7f7f7f) != 0; }

/// Works out what is undefined in each lane of each destination, before the op overwrites a source.
class Propagation {
 public:
  Propagation(Warp& warp, const Op& op, LaneMask lanes, LaneMask tainted)
      : warp_(warp), op_(op), undefined_(warp.frame->undefined), lanes_(lanes), tainted_(tainted) {
    results_.assign(std::size_t{op.dests} * warp_size, {});
    if (sources_.size() < op.sources * warp_size) sources_.resize(op.sources * warp_size);
    for (unsigned i = 0; i < op.sources; ++i)
      undefined_.get(op.source(i), &sources_[i * warp_size]);
    switch (op.site->traits.spread) {
      case Spread::upward: spread_upward(); break;
      case Spread::product: spread_product(); break;
      case Spread::bitwise: spread_bitwise(); break;
      case Spread::moves: spread_by(op.run, false); break;
      case Spread::custom: spread_by(op.site->traits.shadow, true); break;
      case Spread::select: spread_select(); break;
      default: spread_all();
    }
  }

  void apply() const {
    for (unsigned i = 0; i < op_.dests; ++i)
      undefined_.set(op_.dest(i), lanes_, &results_[i * warp_size]);
  }

 private:
  static constexpr std::uint32_t every_source = UINT32_MAX;

  [[nodiscard]] Undefined source(unsigned i, unsigned lane) const {
    return sources_[i * warp_size + lane];
  }

  /// The union over the sources that `selected` has a bit for. Those past 32 go with the last.
  [[nodiscard]] Undefined merged(unsigned lane, std::uint32_t selected = every_source) const {
    Undefined all;
    for (unsigned i = 0; i < op_.sources; ++i) {
      const Undefined one = (selected >> std::min(i, 31U) & 1) != 0 ? source(i, lane) : Undefined{};
      if (one) all.origin = worse_of(all.origin, one.origin);
      all.bits |= one.bits;
    }
    return all;
  }

  void set_all_dests(unsigned lane, Undefined value) {
    for (unsigned i = 0; i < op_.dests; ++i) results_[i * warp_size + lane] = value;
  }

  void spread_all() {
    const bool by_halves = std::all_of(op_.slots, op_.slots + op_.dests + op_.sources,
                                       [](Slot slot) { return is_packed(slot.type); });
    for (const unsigned lane : EachLane{tainted_}) {
      const Undefined all = merged(lane);
      std::uint64_t bits = all ? everything : 0;
      if (by_halves)
        bits = ((all.bits & 0xffff) != 0 ? 0xffff : 0) | (all.bits > 0xffff ? ~0xffffU : 0);
      set_all_dests(lane, computed(bits, all.origin));
    }
  }

  void spread_upward() {
    for (const unsigned lane : EachLane{tainted_}) {
      const Undefined all = merged(lane);
      set_all_dests(lane, computed(all ? everything : 0, all.origin));
      results_[lane].bits = all.bits | -all.bits;
    }
  }

  void spread_product() {
    for (const unsigned lane : EachLane{tainted_}) {
      const auto lowest_possible_one = [&](unsigned i) {
        const std::uint64_t ones = warp_.bits(op_.source(i), lane) | source(i, lane).bits;
        return ones & -ones;
      };
      const std::uint64_t bits = source(0, lane).bits * lowest_possible_one(1) |
                                 source(1, lane).bits * lowest_possible_one(0) |
                                 merged(lane, 0b100).bits;
      results_[lane] = computed(bits | -bits, merged(lane).origin);
    }
  }

  void spread_select() {
    for (const unsigned lane : EachLane{tainted_}) {
      const Undefined condition = source(2, lane);
      const bool is_moot =
          !merged(lane, 0b11) && warp_.bits(op_.source(0), lane) == warp_.bits(op_.source(1), lane);
      results_[lane] = condition && !is_moot
                           ? computed(everything, condition.origin)
                           : source(warp_.get<bool>(op_.source(2), lane) ? 0 : 1, lane);
    }
  }

  /// Runs `handler` on scratch registers whose sources are `value(source, lane)`.
  template <typename Value>
  Registers run_on_scratch(Handler handler, LaneMask lanes, Value value) {
    const unsigned operands = op_.dests + op_.sources;
    scratch_.resize(std::size_t{operands} * warp_size);
    slots_.assign(op_.slots, op_.slots + operands);
    for (unsigned i = 0; i < operands; ++i) {
      slots_[i].bank = Bank::frame;
      slots_[i].offset = i * warp_size * sizeof(std::uint64_t);
    }
    Registers registers{.banks = {reinterpret_cast<std::byte*>(scratch_.data())}};
    for (unsigned i = 0; i < op_.sources; ++i) {
      for (const unsigned lane : EachLane{lanes}) {
        registers.set_bits(slots_[op_.dests + i], lane, value(i, lane));
      }
    }
    Op copy = op_;
    copy.slots = slots_.data();
    copy.counter = 0;
    handler(registers, copy, lanes);
    return registers;
  }

  /// Tries both values of each source's undefined bits. A bit that never changes is defined.
  void spread_bitwise() {
    std::array<std::uint64_t, warp_size> with_zeros{};
    for (unsigned ones = 0; ones < 1U << std::min<unsigned>(op_.sources, 3); ++ones) {
      const Registers trial = run_on_scratch(op_.run, tainted_, [&](unsigned i, unsigned lane) {
        const std::uint64_t value = warp_.bits(op_.source(i), lane);
        const std::uint64_t bits = source(i, lane).bits;
        return (ones >> i & 1) != 0 ? value | bits : value & ~bits;
      });
      for (const unsigned lane : EachLane{tainted_}) {
        if (ones == 0) with_zeros[lane] = trial.bits(slots_[0], lane);
        results_[lane].bits |= trial.bits(slots_[0], lane) ^ with_zeros[lane];
      }
    }
    for (const unsigned lane : EachLane{tainted_}) {
      const bool flips = (with_zeros[lane] & results_[lane].bits) != 0;
      set_all_dests(lane, {results_[lane].bits, merged(lane).origin | (flips ? computed_flag : 0)});
    }
  }

  void spread_by(Handler handler, bool computes) {
    const std::uint32_t controls = op_.site->traits.controls;
    const Registers masks = run_on_scratch(handler, lanes_, [&](unsigned i, unsigned lane) {
      const bool is_control = i < 32 && (controls >> i & 1) != 0;
      return is_control ? warp_.bits(op_.source(i), lane) : source(i, lane).bits;
    });
    OriginId any_origin = no_origin;
    for (const unsigned lane : EachLane{tainted_}) {
      if (any_origin == no_origin) any_origin = merged(lane).origin;
    }
    for (const unsigned lane : EachLane{lanes_}) {
      if (const Undefined control = merged(lane, controls)) {
        set_all_dests(lane, computed(everything, control.origin));
        continue;
      }
      const Undefined own = merged(lane);
      for (unsigned i = 0; i < op_.dests; ++i) {
        const std::uint64_t bits = masks.bits(slots_[i], lane);
        const bool is_result = computes || (splits_a_byte(bits) && !splits_a_byte(own.bits));
        results_[i * warp_size + lane] = {
            bits, (own ? own.origin : any_origin) | (is_result ? computed_flag : 0)};
      }
    }
  }

  Warp& warp_;
  const Op& op_;
  Definedness& undefined_;
  LaneMask lanes_;
  LaneMask tainted_;  ///< Those of `lanes_` in which a source has undefined bits.
  std::vector<Undefined>& sources_ = warp_.executor->scratch.sources;
  std::vector<Undefined>& results_ = warp_.executor->scratch.results;
  std::vector<std::uint64_t>& scratch_ = warp_.executor->scratch.registers;
  std::vector<Slot>& slots_ = warp_.executor->scratch.slots;
};

void run_value_op(Warp& warp, const Op& op, LaneMask lanes) {
  Definedness& undefined = warp.frame->undefined;
  LaneMask tainted = 0;
  for (unsigned i = 0; i < op.sources; ++i) tainted |= undefined.lanes(op.source(i)) & lanes;
  if (tainted == 0) {
    op.run(warp, op, lanes);
    for (unsigned i = 0; i < op.dests; ++i) undefined.define(op.dest(i), lanes);
    return;
  }
  warp.executor->count_undefined_step();
  const Propagation propagation(warp, op, lanes, tainted);
  op.run(warp, op, lanes);
  propagation.apply();
}

}  // namespace

bool has_effect(const Op& op) {
  if (op.site->traits.spread != Spread::own || op.flow == Flow::branch) return false;
  const bool only_counts = op.counter != 0 && op.flow != Flow::control;
  const std::string_view mnemonic = op.site->mnemonic;
  return !only_counts && !mnemonic.starts_with("ld.") && !mnemonic.starts_with("ldu.");
}

void run_with_definedness(Warp& warp, const Op& op, LaneMask lanes) {
  const LaneMask unsure = op.is_guarded ? warp.frame->undefined.lanes(op.guard()) & warp.active : 0;
  if (unsure != 0 && has_effect(op)) {
    require_defined(warp, op, op.guard(), unsure, "decides a branch");
    if (lanes != 0) op.run(warp, op, lanes);
    return;
  }
  const Undefined guard =
      unsure != 0 ? warp.frame->undefined.get(op.guard(), first_lane(unsure)) : Undefined{};
  if (lanes != 0 && op.site->traits.spread == Spread::own) {
    op.run(warp, op, lanes);
  } else if (lanes != 0) {
    run_value_op(warp, op, lanes);
  }
  for (const unsigned lane : EachLane{unsure}) {
    for (unsigned i = 0; i < op.dests; ++i) {
      warp.set_undefined(*warp.frame, op.dest(i), lane, computed(everything, guard.origin));
    }
  }
}

void require_defined(Warp& warp, const Op& op, Slot slot, LaneMask lanes, std::string_view what) {
  const Definedness& undefined = warp.frame->undefined;
  for (const unsigned lane : EachLane{undefined.lanes(slot) & lanes}) {
    if (const Undefined value = undefined.get(slot, lane)) {
      warp.checks->undefined_use(OpContext(warp, op), lane, value.origin, what);
    }
  }
}

}  // namespace wf::sim
