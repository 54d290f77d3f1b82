#include "simulator/engine/undefined_branch.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "simulator/engine/access.hpp"
#include "simulator/engine/undefined_flow.hpp"

namespace wf::sim {
namespace {

/// Stands for the end of the function, after every op.
const Op* const function_end = reinterpret_cast<const Op*>(UINTPTR_MAX);

bool leaves_function(const Op& op) {
  const std::string_view opcode = op.site->mnemonic.substr(0, op.site->mnemonic.find('.'));
  return op.flow == Flow::control && (opcode == "ret" || opcode == "exit");
}

bool always_traps(const Op& op) {
  return op.flow == Flow::control && !op.is_guarded && op.site->mnemonic == "trap";
}

/// The slow paths of pow, sin and the like, which only compute.
bool calls_math_library(const Op& op) {
  if (op.flow != Flow::control || !op.site->mnemonic.starts_with("call")) return false;
  const auto* callee = op.state<const FunctionSource*>();
  return callee != nullptr && callee->syntax->name.starts_with("__internal_");
}

/// The last op of a basic block, or its jump through a table.
const Op& end_of_block(const Op* op) {
  while (op->flow != Flow::branch && !always_traps(*op) && !op->site->mnemonic.starts_with("brx") &&
         (op->is_guarded || !leaves_function(*op))) {
    ++op;
  }
  return *op;
}

/// The code between a branch and the first op that all ways from it lead to, unless they trap.
struct Ways {
  const Op* join = nullptr;
  std::vector<Slot> written;
  bool have_effects = false;
  bool lead_back = false;  ///< To the branch, which thus decides when a loop ends.

  /// Basic blocks lie in an order where following the first one always leads to the join.
  explicit Ways(const Op& branch) {
    std::set<const Op*> seen;
    std::set<const Op*> ahead;
    const auto reach = [&](const Op* first) {
      if (first != function_end && always_traps(end_of_block(first))) {
        have_effects = true;
      } else if (seen.insert(first).second) {
        ahead.insert(first);
      }
    };
    const auto follow = [&](const Op& jump) {
      reach(jump.state<Branch>().taken->first);
      reach(jump.state<Branch>().next->first);
    };
    for (follow(branch); ahead.size() > 1;) {
      const Op* first = ahead.extract(ahead.begin()).value();
      const Op& last = end_of_block(first);
      for (const Op* op = first; op <= &last; ++op) include(*op);
      lead_back |= &last == &branch;
      if (last.flow == Flow::branch) {
        follow(last);
      } else {
        reach(function_end);
      }
    }
    join = ahead.empty() ? function_end : *ahead.begin();
  }

  void include(const Op& op) {
    have_effects |= has_effect(op);
    for (unsigned i = 0; i < op.dests; ++i) {
      if (std::ranges::count(written, op.dest(i).offset, &Slot::offset) == 0) {
        written.push_back(op.dest(i));
      }
    }
  }
};

/// Tries every way on the lanes' registers, and puts them back. Defined values may keep a lane from
/// every effect, as in `if (x > 0 && lane == 0) *y = x`, or settle a result, as in
/// `(x > 0 && is_valid) || is_last`.
class Speculation {
 public:
  enum class Outcome : std::uint8_t { harmless, reaches_effect, too_long };

  Speculation(Warp& warp, const Ways& ways, OriginId origin)
      : warp_(warp),
        frame_(*warp.frame),
        join_(ways.join),
        origin_(origin),
        first_values_(ways.written.size()) {
    for (const Slot slot : ways.written) results.push_back({slot});
  }

  /// `jumping` lanes take `branch` and `staying` ones do not. A lane may be in both.
  Outcome fork(const Op& branch, LaneMask jumping, LaneMask staying) {
    if (--forks_left_ < 0) return Outcome::too_long;
    const auto& [taken, next] = branch.state<Branch>();
    const Outcome outcome = try_way(taken->first, jumping);
    return outcome != Outcome::harmless ? outcome : try_way(next->first, staying);
  }

  std::vector<Detour::Result> results;  ///< Complete if the outcome is harmless.
  std::vector<Detour::Stored> stored;
  LaneMask affected = 0;  ///< The lanes that reached an effect.

 private:
  Outcome try_way(const Op* first, LaneMask lanes) {
    if (first == join_) return follow(first, lanes);
    std::byte* registers = frame_.registers.data();
    const std::vector<std::byte> values(registers, registers + frame_.code->register_bytes);
    Definedness undefined = frame_.undefined;
    const LaneMask active = warp_.active;
    const Outcome outcome = follow(first, lanes);
    warp_.active = active;
    frame_.undefined = std::move(undefined);
    std::ranges::copy(values, registers);
    return outcome;
  }

  Outcome follow(const Op* op, LaneMask lanes) {
    while (lanes != 0 && op != join_) {
      if (--ops_left_ < 0) return Outcome::too_long;
      LaneMask passing = lanes;
      LaneMask unsure = 0;
      if (op->is_guarded) {
        const LaneMask holds = true_lanes(warp_.words<bool>(op->guard()));
        unsure = frame_.undefined.lanes(op->guard()) & lanes;
        passing = ((op->guard_negated ? ~holds : holds) & lanes) | unsure;
      }
      const LaneMask failing = (lanes & ~passing) | unsure;
      if (op->flow == Flow::branch) {
        if (passing != 0 && failing != 0) return fork(*op, passing, failing);
        op = (passing != 0 ? op->state<Branch>().taken : op->state<Branch>().next)->first;
        continue;
      }
      if (leaves_function(*op) && frame_.caller == nullptr && join_ == function_end) {
        lanes = failing;
      } else if (calls_math_library(*op)) {
        has_changed_locals_ = true;
        for (unsigned i = 0; i < op->dests; ++i) {
          for (const unsigned lane : EachLane{passing}) {
            frame_.undefined.set(op->dest(i), lane, {UINT64_MAX, origin_});
          }
        }
      } else if (op->site->mnemonic.starts_with("st.local.") && has_effect(*op)) {
        for (const unsigned lane : EachLane{passing})
          affected |= keep(*op, lane) ? 0 : lane_bit(lane);
        if (affected != 0) return Outcome::reaches_effect;
      } else if (has_effect(*op)) {
        if (affected = passing; affected != 0) return Outcome::reaches_effect;
      } else if (op->site->traits.spread != Spread::own) {
        warp_.active = lanes;
        run_with_definedness(warp_, *op, passing);
      } else if (op->dests != 0) {
        for (const unsigned lane : EachLane{passing}) peek(*op, lane, has_lane(unsure, lane));
      }
      ++op;
    }
    compare_results(lanes);
    return Outcome::harmless;
  }

  /// Where the lane's access is, as an offset in the region. Null unless it is plainly allowed.
  [[nodiscard]] std::pair<Region*, std::uint64_t> locate(const Op& op, unsigned lane) const {
    const auto& access = op.state<Access>();
    const Pointee target = resolve(warp_, access.address(warp_.bits(op.source(0), lane)));
    if (frame_.undefined.get(op.source(0), lane) || target.region == nullptr ||
        !access.reaches(*target.region) || !target.holds(access.bytes())) {
      return {};
    }
    return {target.region, target.offset + target.start + lane * target.lane_stride};
  }

  /// A local array is like registers. Returns false if the store's place is in doubt.
  bool keep(const Op& store, unsigned lane) {
    const auto [region, offset] = locate(store, lane);
    if (region == nullptr) return false;
    stored.push_back({region, {offset, offset + store.state<Access>().bytes()}, lane});
    has_changed_locals_ = true;
    return true;
  }

  /// A load that no check sees. Whatever would trouble one gives undefined bits.
  void peek(const Op& load, unsigned lane, bool is_unsure) {
    const auto& access = load.state<Access>();
    const auto [region, first] = locate(load, lane);
    const bool can_read = region != nullptr && !is_unsure && !access.is_signed &&
                          !is_strong(access.kind) &&
                          (region->kind != MemoryKind::local || !has_changed_locals_);
    if (can_read) region->settle_masks();
    for (unsigned i = 0; i < load.dests; ++i) {
      const std::uint64_t offset = first + i * access.element_bytes;
      const bool is_known = can_read && region->is_defined(offset, access.element_bytes);
      std::uint64_t bits = 0;
      if (is_known) copy_small(&bits, region->data + offset, access.element_bytes);
      warp_.set_bits(load.dest(i), lane, bits);
      frame_.undefined.set(load.dest(i), lane, {is_known ? 0 : UINT64_MAX, origin_});
    }
  }

  void compare_results(LaneMask lanes) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      auto& [slot, spoiled] = results[i];
      spoiled |= frame_.undefined.lanes(slot) & lanes;
      for (const unsigned lane : EachLane{lanes}) {
        std::uint64_t& first = first_values_[i][lane];
        if (!has_lane(joined_, lane)) first = warp_.bits(slot, lane);
        if (first != warp_.bits(slot, lane)) spoiled |= lane_bit(lane);
      }
    }
    joined_ |= lanes;
  }

  Warp& warp_;
  CallFrame& frame_;
  const Op* join_;
  OriginId origin_;
  LaneMask joined_ = 0;
  bool has_changed_locals_ = false;
  std::vector<std::array<std::uint64_t, warp_size>> first_values_;
  int ops_left_ = 4096;
  int forks_left_ = 64;
};

void begin_detour(Warp& warp, const Op& branch, LaneMask lanes) {
  using enum Speculation::Outcome;
  Definedness& undefined = warp.frame->undefined;
  const auto report = [&](LaneMask some) {
    require_defined(warp, branch, branch.guard(), some, "decides a branch");
  };
  OriginId origin = no_origin;
  for (const unsigned lane : EachLane{lanes}) {
    origin = worse_of(origin, undefined.get(branch.guard(), lane).origin);
  }
  const Ways ways(branch);
  // A loop that waits for a racing flag may never see it change.
  if (ways.lead_back && is_racing(origin)) return report(lanes);

  Speculation speculation(warp, ways, origin);
  const Speculation::Outcome outcome =
      ways.lead_back && !ways.have_effects ? too_long : speculation.fork(branch, lanes, lanes);
  if (outcome == reaches_effect) return report(speculation.affected);
  if (outcome == too_long) {
    if (ways.have_effects) return report(lanes);
    for (Detour::Result& result : speculation.results) result.lanes = lanes;
  }
  if (ways.join != function_end) {
    undefined.add_detour(
        {ways.join, lanes, origin, std::move(speculation.results), std::move(speculation.stored)});
  }
}

}  // namespace

void branch_with_definedness(Warp& warp, const Op& branch, LaneMask jumping) {
  Definedness& undefined = warp.frame->undefined;
  // The ways from a branch hold those from all branches on them.
  const LaneMask unsure = branch.is_guarded ? undefined.lanes(branch.guard()) & warp.active : 0;
  if (const LaneMask fresh = unsure & ~undefined.on_detour(); fresh != 0) {
    begin_detour(warp, branch, fresh);
  }
  const auto& [taken, next] = branch.state<Branch>();
  undefined.end_detours(taken->first, jumping);
  undefined.end_detours(next->first, warp.active & ~jumping);
}

}  // namespace wf::sim
