// The loop that runs a warp's ops.
#include <cstdint>

#include "simulator/engine/barrier.hpp"
#include "simulator/engine/collective.hpp"
#include "simulator/engine/comparisons.hpp"
#include "simulator/engine/executor.hpp"
#include "simulator/engine/special_values.hpp"
#include "simulator/engine/sync_faults.hpp"
#include "simulator/engine/undefined_branch.hpp"
#include "simulator/engine/undefined_flow.hpp"

namespace wf::sim {
namespace {

const Op* const no_op = reinterpret_cast<const Op*>(past_all_ops);

/// Deeper calls first, and then the lowest address: whoever is behind catches up.
bool runs_before(const Path& a, const Path& b) {
  if (a.frame->depth != b.frame->depth) return a.frame->depth > b.frame->depth;
  return a.frame == b.frame ? a.next < b.next : first_lane(a.lanes) < first_lane(b.lanes);
}

void switch_frame(Warp& warp, CallFrame& frame) {
  warp.frame = &frame;
  warp.banks[static_cast<unsigned>(Bank::frame)] = frame.registers.data();
  warp.banks[static_cast<unsigned>(Bank::constant)] = frame.constants;
  warp.on_slow_path = frame.undefined.any() || warp.executor->traces();
}

Path* first_to_run(Warp& warp) {
  Path* best = nullptr;
  for (Path& path : warp.paths()) {
    if (path.wait == Wait::nothing && (best == nullptr || runs_before(path, *best))) best = &path;
  }
  return best;
}

/// Takes the next path out of `paths` and makes it the running one. Null if none can run.
[[gnu::always_inline]] inline const Op* resume_path(Warp& warp) {
  if (warp.preempted != nullptr) [[unlikely]] {
    warp.must_yield = false;
    switch_frame(warp, *warp.frame);
    return std::exchange(warp.preempted, nullptr);
  }
  Path* best = warp.path_storage.data();
  if (warp.path_count != 1) best = first_to_run(warp);
  if (best == nullptr || best->wait != Wait::nothing) return nullptr;
  const Op* next = best->next;
  warp.active = best->lanes;
  warp.must_reschedule = false;
  switch_frame(warp, *best->frame);
  warp.remove_path(*best);
  return next;
}

const Op* meeting_point(const Warp& warp) {
  const Op* first = no_op;
  for (const Path& path : warp.paths()) {
    if (path.wait == Wait::nothing && path.frame == warp.frame) first = std::min(first, path.next);
  }
  return first;
}

[[gnu::always_inline]] inline LaneMask passing_lanes(const Warp& warp, const Op& op) {
  const LaneMask holds = true_lanes(warp.words<bool>(op.guard()));
  return (op.guard_negated ? ~holds : holds) & warp.active;
}

[[gnu::noinline]] void run_slow_path(Warp& warp, const Op& op, LaneMask lanes) {
  if (warp.executor->on_comparison != nullptr) trace_comparison(warp, op, lanes);
  if (op.site->makes_floats && warp.executor->traces_specials() && lanes != 0) {
    const SpecialTracer tracer(warp, op);
    run_with_definedness(warp, op, lanes);
    tracer.examine(lanes);
    return;
  }
  run_with_definedness(warp, op, lanes);
  warp.on_slow_path = warp.frame->undefined.any() || warp.executor->traces() || warp.must_yield;
}

/// Leaves in `warp.active` the lanes that go to the returned op, and parks any others.
[[gnu::always_inline]] inline const Op* take_branch(Warp& warp, const Op& op, LaneMask jumping) {
  const auto& [taken, next] = op.state<Branch>();
  if (!op.is_guarded) return enter(warp, *taken);
  // Counting in each arm keeps the counter's address from waiting for the predicate.
  if (jumping == warp.active) {
    warp.count(op.counter + all_jump);
    return enter(warp, *taken);
  }
  if (jumping == 0) {
    warp.count(op.counter + none_jump);
    return enter(warp, *next);
  }
  warp.count(op.counter + some_jump);

  Path first{enter(warp, *taken), warp.frame, jumping};
  Path second{enter(warp, *next), warp.frame, warp.active & ~jumping};
  if (second.next < first.next) std::swap(first, second);
  warp.park(second);
  warp.meeting = std::min(warp.meeting, second.next);
  warp.active = first.lanes;
  return first.next;
}

/// The active lanes have reached or passed the only others, at `target`. Gives the op that runs
/// next.
[[gnu::always_inline]] inline const Op* meet_only_path(Warp& warp, const Op* target) {
  Path& other = warp.path_storage[0];
  if (other.next == target) {
    warp.active |= other.lanes;
    warp.path_count = 0;
    warp.meeting = no_op;
    return target;
  }
  std::swap(warp.active, other.lanes);
  warp.meeting = target;
  return std::exchange(other.next, target);
}

/// Runs ops by their handlers, up to a branch or through the next op that is not plain.
[[gnu::noinline]] Stop interpret(Warp& warp, const Op* op) {
  for (; op->flow == Flow::plain && !warp.on_slow_path; ++op) op->run(warp, *op, warp.active);
  if (warp.must_yield) [[unlikely]] {
    return {op};
  }
  const auto passing = [&] { return op->is_guarded ? passing_lanes(warp, *op) : warp.active; };
  if (op->flow == Flow::branch) {
    if (warp.on_slow_path) branch_with_definedness(warp, *op, passing());
    return {op, passing(), true};
  }
  const LaneMask lanes = passing();
  if (warp.on_slow_path) {
    run_slow_path(warp, *op, lanes);
  } else if (lanes != 0) {
    op->run(warp, *op, lanes);
  }
  return {op + 1};
}

/// Runs the active lanes from `op` until they stop or other lanes are further behind.
[[gnu::always_inline]] inline void run_path(Warp& warp, const Op* op) {
  warp.meeting = meeting_point(warp);
  Jit& jit = warp.executor->jit;
  for (;;) {
    const void* code = warp.on_slow_path || warp.must_yield ? nullptr : jit.code_at(warp, *op);
    const Stop stop = code != nullptr ? jit.run(warp, code) : interpret(warp, op);
    op = stop.op;
    if (stop.is_at_branch) {
      const Op* target = take_branch(warp, *op, stop.jumping);
      if (target <= op && warp.steps >= warp.watch.next_look) [[unlikely]] {
        if (warp.executor->hang_check.is_spinning(warp, *op)) {
          return warp.suspend(target, warp.active, Wait::others);
        }
      }
      op = target;
      if (target < warp.meeting) continue;
      if (warp.path_count != 1) return warp.suspend(target, warp.active);
      op = meet_only_path(warp, target);
    } else if (warp.must_reschedule) {
      if (warp.active != 0) warp.suspend(op, warp.active);
      return;
    } else if (warp.must_yield) [[unlikely]] {
      // No other lanes may run meanwhile: they could overwrite these lanes' passing registers.
      warp.preempted = op;
      return;
    }
  }
}

void exit_warp(Warp& warp) {
  Block& block = *warp.block;
  block.live &= ~lane_bit(warp.index);
  block.ready &= ~lane_bit(warp.index);
  ++warp.grid->progress;
  if (block.ready != block.live) release_barriers(block);
}

LaneMask lanes_waiting_for(const Warp& warp, Wait wait) {
  LaneMask lanes = 0;
  for (const Path& path : warp.paths()) lanes |= path.wait == wait ? path.lanes : 0;
  return lanes;
}

}  // namespace

bool run_warp(Warp& warp) {
  for (;;) {
    while (const Op* op = resume_path(warp)) {
      run_path(warp, op);
      if (warp.preempted != nullptr) [[unlikely]] {
        return false;
      }
    }
    if (warp.path_count == 0) {
      exit_warp(warp);
      return false;
    }
    if (warp.path_count == 1 && warp.path_storage[0].wait == Wait::barrier) break;
    // The lanes that these wait for may have exited meanwhile.
    const bool has_waiting_lanes = lanes_waiting_for(warp, Wait::lanes) != 0;
    if (has_waiting_lanes && complete_collectives(warp)) continue;
    if (const LaneMask spinning = lanes_waiting_for(warp, Wait::others); spinning != 0) {
      warp.wake(spinning);
      return true;
    }
    if (!has_waiting_lanes) break;
    report_missing_lanes(warp);
    complete_collectives(warp, true);
  }
  arrive_at_barrier(warp);
  return false;
}

}  // namespace wf::sim
