// mbarrier: init, inval, arrive, arrive_drop, expect_tx, complete_tx, the waits and pending_count.
#include "simulator/instructions/mbarrier.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "simulator/engine/access.hpp"
#include "simulator/engine/undefined_flow.hpp"
#include "simulator/instructions/control.hpp"
#include "simulator/instructions/decode/builder.hpp"
#include "simulator/instructions/memory_modifiers.hpp"

namespace wf::sim {
namespace {

using ptx::Type;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

/// The opaque 64 bits of an mbarrier, and of the token that an arrival returns.
struct State {
  uint64_t pending : 20;
  uint64_t expected : 20;
  int64_t bytes : 23;  ///< Those that are expected, less those that have arrived.
  uint64_t phase : 1;
};

constexpr uint32_t highest_count = (1U << 20) - 1;

enum class Action : std::uint8_t {
  init,
  invalidate,
  arrive,
  arrive_and_drop,
  copy_arrive,  ///< Without `.noinc`, it adds the arrival that it then makes.
  copy_arrive_counted,
  expect_bytes,
  complete_bytes,
  test,
  test_parity,
};

MbarrierHistory& history_of(Warp& warp, const Op& op, unsigned lane, uint32_t address) {
  return owner_of(warp, op, lane, address).mbarriers[addresses::compact_offset(address)];
}

/// One lane's use of one mbarrier.
class LaneStep {
 public:
  LaneStep(Warp& warp, const Op& op, unsigned lane, Transaction& transaction, uint64_t address)
      : warp_(warp),
        op_(op),
        lane_(lane),
        transaction_(transaction),
        address_(address),
        history_(warp.block->cluster != nullptr ? &history_of(warp, op, lane, address) : nullptr),
        location_(transaction.locate(lane, address)) {}

  void initialize(uint64_t count) {
    if (count == 0 || count > highest_count) fail(fmt::format("a count of {}", count));
    transaction_.store(location_, value_of({count, count, 0, 0}));
    if (location_.region != nullptr)
      warp_.checks->forget_flag(location_.region->data + location_.offset);
    if (history_ == nullptr) return;
    history_->initialized_in =
        std::max(warp_.block->cluster->ended_phases, operations_of(warp_).cluster_phases[lane_]) +
        1;
  }

  /// Whether `phase`, 0 or 1, has ended.
  bool test(bool phase) {
    const State state = read();
    const bool has_ended = state.phase != phase;
    if (has_ended) complete_arrivals(*warp_.block, address_, state.phase);
    if (history_ == nullptr) return has_ended;
    const OpContext context(warp_, op_);
    FailedWait& failure = operations_of(warp_).failed_wait;
    if (!has_ended) {
      if (location_.region != nullptr) {
        failure = {context.place(), location_.region, location_.offset,
                   static_cast<uint32_t>(state.pending), static_cast<std::int32_t>(state.bytes)};
      }
      warp_.watch.polls_global |= warp_.block->cluster->members.size() > 1;
      return false;
    }
    failure = {};
    // On a GPU the next phase takes time, in which the block's other warps see this one end.
    warp_.must_yield = warp_.on_slow_path = true;
    history_->phases.observe(*warp_.checks, context, history_->ended_phases);
    for (const auto& [commit_phase, completion] : history_->commits) {
      if (commit_phase > history_->ended_phases) break;
      completion.timeline->observe(*warp_.checks, context, completion.number);
    }
    return true;
  }

  /// Gives the state before. `bytes` are expected first.
  State update(Action action, uint64_t count, int64_t bytes) {
    const State state = read();
    if (state.expected == 0 && state.pending == 0 && action != Action::invalidate) {
      fail("an mbarrier that is not initialized");
    }
    // The arrival may as well be made now, since its copies stay in flight until it is seen.
    if (action == Action::copy_arrive || action == Action::copy_arrive_counted) {
      add_copy_arrival(warp_, lane_, address_, state.phase);
    }
    const State next = action == Action::invalidate ? State{} : after(action, state, count, bytes);
    transaction_.end_update(location_, value_of(next));
    return state;
  }

 private:
  static Value value_of(State state) {
    Value value;
    value.set(0, sizeof state, std::bit_cast<uint64_t>(state));
    return value;
  }

  /// CUTLASS leaves out a fence.mbarrier_init before a relaxed barrier.cluster, and GPUs bear that.
  void take_initialization_as_ordered() {
    if (history_ == nullptr || location_.region == nullptr ||
        warp_.block->cluster->ended_phases < history_->initialized_in) {
      return;
    }
    history_->initialized_in = UINT32_MAX;
    Checks::forget_stores(*location_.region,
                          {location_.offset, location_.offset + location_.bytes});
  }

  State read() {
    take_initialization_as_ordered();
    const Value value = transaction_.begin_update(location_);
    if (const Undefined undefined = value.undefined_in(0, sizeof(State))) {
      warp_.checks->undefined_use(OpContext(warp_, op_), lane_, undefined.origin,
                                  "is used as an mbarrier");
    }
    return std::bit_cast<State>(value.bits(0, sizeof(State)));
  }

  State after(Action action, State state, uint64_t count, int64_t bytes) {
    if (action == Action::copy_arrive) return state;
    if (std::abs(state.bytes + bytes) > highest_count) {
      fail(fmt::format("a transaction count of {} bytes", state.bytes + bytes));
    }
    if (count > state.pending) {
      fail(fmt::format("a count of {} while {} are pending{}", count, uint64_t{state.pending},
                       state.bytes == 0 ? ""
                                        : fmt::format(", and a transaction count of {} bytes",
                                                      int64_t{state.bytes})));
    }
    if (action == Action::arrive_and_drop) state.expected -= count;
    state.pending -= count;
    state.bytes += bytes;
    if (state.pending != 0 || state.bytes != 0) return state;
    if (history_ != nullptr) ++history_->ended_phases;
    return {state.expected, state.expected, 0, state.phase ^ 1U};
  }

  [[noreturn]] void fail(const std::string& what) const {
    warp_.checks->findings.stop(warp_.fault(FaultKind::sync, op_, lane_,
                                            fmt::format("{} with {}", op_.site->mnemonic, what)));
  }

  Warp& warp_;
  const Op& op_;
  unsigned lane_;
  Transaction& transaction_;
  uint64_t address_;
  MbarrierHistory* history_;  ///< Null in a kernel with no asynchronous operations.
  Transaction::Location location_;
};

/// After the address, the sources are the count, token or parity, and the bytes to expect.
void run_mbarrier(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  const auto& access = op.state<Access>();
  const Action action{access.operation};
  for (const unsigned i : {1, 2})
    require_defined(warp, op, op.source(i), lanes, "is given to an mbarrier");
  Transaction transaction(warp, op, access);
  for (const unsigned lane : EachLane{lanes}) {
    LaneStep step(warp, op, lane, transaction, transaction.address(lane, op.source(0)));
    const uint64_t operand = warp.bits(op.source(1), lane);
    const int64_t bytes = warp.get<uint32_t>(op.source(2), lane);
    if (action == Action::init) {
      step.initialize(operand);
    } else if (action >= Action::test) {
      const uint64_t phase =
          action == Action::test ? std::bit_cast<State>(operand).phase : operand & 1;
      set_result(warp, op.dest(), lane, to_word(step.test(phase != 0)));
    } else {
      const State old =
          step.update(action, operand, action == Action::complete_bytes ? -bytes : bytes);
      if (op.dests != 0) set_result(warp, op.dest(), lane, std::bit_cast<uint64_t>(old));
    }
  }
  transaction.finish();
}

void emit(Decoder& d, Action action, Slots dests, std::size_t address_index, Slot operand,
          std::optional<Slot> bytes = std::nullopt) {
  const bool is_relaxed = d.take("relaxed");
  take_memory_order(d);
  const Address address = d.address(address_index, d.take_space());
  if (d.take_type() != Type::b64) d.reject();
  AccessKind kind = action >= Action::test ? AccessKind::strong_load : AccessKind::atomic;
  if (action == Action::init) kind = AccessKind::store;
  Access access = make_access(d, address, kind, Type::b64);
  access.reachable &= 1U << static_cast<unsigned>(MemoryKind::shared);
  // CUTLASS signals other blocks with the default scope, which is the block's.
  access.scope = cluster_scope(d);
  access.releases = kind == AccessKind::atomic && !is_relaxed;
  access.acquires = kind == AccessKind::strong_load && !is_relaxed;
  access.operation = static_cast<std::uint8_t>(action);
  d.builder().push_own(Flow::plain, run_mbarrier, dests,
                       {address.base, operand, bytes.value_or(d.constant(0, Type::u32))}, access);
}

void decode_pending_count(Decoder& d) {
  if (d.take_type() != Type::b64) d.reject();
  d.map_scalar([](uint64_t token) -> uint32_t { return std::bit_cast<State>(token).pending; },
               {d.dest(0, Type::u32)}, {d.source(1, Type::b64)});
}

void decode_arrival(Decoder& d, Action action) {
  const Slot one = d.constant(1, Type::u32);
  const Slot token = d.dest(0, Type::b64);
  d.take("noComplete");
  if (d.take("expect_tx")) return emit(d, action, {token}, 1, one, d.source(2, Type::u32));
  emit(d, action, {token}, 1, d.operand_count() > 2 ? d.source(2, Type::u32) : one);
}

void decode_mbarrier(Decoder& d) {
  const Slot zero = d.constant(0, Type::u32);
  if (d.take("init")) return emit(d, Action::init, {}, 0, d.source(1, Type::u32));
  if (d.take("inval")) return emit(d, Action::invalidate, {}, 0, zero);
  if (d.take("pending_count")) return decode_pending_count(d);
  if (d.take_one_of({"test_wait", "try_wait"})) {
    const bool by_parity = d.take("parity");
    return emit(d, by_parity ? Action::test_parity : Action::test, {d.dest(0, Type::pred)}, 1,
                d.source(2, by_parity ? Type::u32 : Type::b64));
  }
  if (d.take("arrive")) return decode_arrival(d, Action::arrive);
  if (d.take("arrive_drop")) return decode_arrival(d, Action::arrive_and_drop);
  const auto completes = d.take_one_of({"expect_tx", "complete_tx"});
  if (!completes) d.reject();
  emit(d, *completes != 0 ? Action::complete_bytes : Action::expect_bytes, {}, 0, zero,
       d.source(1, Type::u32));
}

const Family mbarrier{"mbarrier", decode_mbarrier};

/// An update that is part of another instruction.
void signal(Warp& warp, const Op& op, unsigned lane, uint32_t address, uint64_t count,
            int64_t bytes) {
  constexpr Access access{.reachable = 1U << static_cast<unsigned>(MemoryKind::shared),
                          .kind = AccessKind::atomic,
                          .releases = true,
                          .element_bytes = sizeof(State)};
  Transaction transaction(warp, op, access);
  LaneStep(warp, op, lane, transaction, addresses::generic_of_shared(address))
      .update(Action::arrive, count, bytes);
  transaction.finish();
}

}  // namespace

void decode_copy_arrival(Decoder& d) {
  emit(d, d.take("noinc") ? Action::copy_arrive_counted : Action::copy_arrive, {}, 0,
       d.constant(1, Type::u32));
}

Completion current_phase(Warp& warp, const Op& op, unsigned lane, uint32_t mbarrier) {
  MbarrierHistory& history = history_of(warp, op, lane, mbarrier);
  return {&history.phases, history.ended_phases + 1};
}

void complete_bytes(Warp& warp, const Op& op, unsigned lane, uint32_t mbarrier, uint32_t bytes) {
  signal(warp, op, lane, mbarrier, 0, -int64_t{bytes});
}

void arrive_after(Warp& warp, const Op& op, unsigned lane, uint32_t mbarrier,
                  Completion operations) {
  MbarrierHistory& history = history_of(warp, op, lane, mbarrier);
  std::vector<MbarrierHistory::Commit>& commits = history.commits;
  // Of those in phases that have ended, the last of a timeline stands for all.
  const auto is_alike = [&](const MbarrierHistory::Commit& commit) {
    return commit.phase <= history.ended_phases &&
           commit.completion.timeline == operations.timeline;
  };
  if (std::ranges::count_if(commits, is_alike) > 1)
    commits.erase(std::ranges::find_if(commits, is_alike));
  commits.push_back({history.ended_phases + 1, operations});
  signal(warp, op, lane, mbarrier, 1, 0);
}

}  // namespace wf::sim
