#include "simulator/engine/barrier.hpp"

#include "simulator/engine/sync_faults.hpp"

namespace wf::sim {
namespace {

using Mode = BarrierOp::Mode;

template <typename Visit>
void for_each_reducing_path(Block& block, LaneMask warps, Visit visit) {
  for (const unsigned index : EachLane{warps}) {
    Warp& warp = block.warp_storage[index];
    for (const Path& path : warp.paths()) {
      if (path.op().dests != 0) visit(warp, path);
    }
  }
}

[[gnu::noinline]] void reduce(Block& block, LaneMask warps) {
  std::uint32_t holding = 0;
  std::uint32_t failing = 0;
  Undefined unknown;
  for_each_reducing_path(block, warps, [&](Warp& warp, const Path& path) {
    const Slot predicate = path.op().source(2);
    const LaneMask holds = true_lanes(warp.view(*path.frame).words<bool>(predicate));
    const LaneMask unsure = path.frame->undefined.lanes(predicate) & path.lanes;
    if (unsure != 0) unknown = path.frame->undefined.get(predicate, first_lane(unsure));
    holding += std::popcount(path.lanes & ~unsure & holds);
    failing += std::popcount(path.lanes & ~unsure & ~holds);
  });
  for_each_reducing_path(block, warps, [&](Warp& warp, const Path& path) {
    const Mode mode = path.op().state<BarrierOp>().mode;
    const std::uint32_t result =
        mode == Mode::count ? holding : to_word(mode == Mode::all ? failing == 0 : holding != 0);
    const bool is_decided =
        !unknown || (mode == Mode::all && failing != 0) || (mode == Mode::any && holding != 0);
    const Slot dest = path.op().dest();
    Registers registers = warp.view(*path.frame);
    path.frame->undefined.define(dest, path.lanes);
    for (const unsigned lane : EachLane{path.lanes}) {
      registers.set(dest, lane, result);
      if (!is_decided)
        path.frame->undefined.set(dest, lane, {UINT64_MAX, unknown.origin | computed_flag});
    }
  });
}

bool is_complete(const Block& block, const Barrier& barrier) {
  // One that counts all of the block's threads stops counting those that exit.
  if (barrier.threads == 0 || barrier.threads == warp_size * block.warp_count) {
    return (block.live & ~barrier.arrived) == 0;
  }
  return warp_size * barrier.arrivals >= barrier.threads;
}

[[gnu::noinline]] void release(Block& block, unsigned id) {
  const Barrier& barrier = block.barriers[id];
  if (barrier.reduces) reduce(block, barrier.waiting);
  for (const unsigned index : EachLane{barrier.waiting}) block.warp_storage[index].wake(all_lanes);
  block.warp_storage[0].checks->release_barrier(id, barrier.waiting, barrier.waiting == block.live);
  block.ready |= barrier.waiting;
  block.barriers[id] = {};
  block.used_barriers &= ~(1U << id);
}

}  // namespace

unsigned barrier_of(const Warp& warp, const Path& path) {
  return warp.view(*path.frame).get<std::uint32_t>(path.op().source(0), first_lane(path.lanes));
}

bool is_aligned_barrier(const Op& op) { return op.state<BarrierOp>().is_aligned; }

void arrive_at_barrier(Warp& warp) {
  if (warp.path_count > 1) check_barrier_arrival(warp);
  const Path& path = warp.paths().front();
  const unsigned id = warp.barrier;
  Block& block = *warp.block;
  Barrier& barrier = block.barriers[id];
  block.used_barriers |= 1U << id;
  barrier.threads = warp.barrier_threads;
  barrier.arrived |= lane_bit(warp.index);
  ++barrier.arrivals;
  barrier.reduces |= path.op().dests != 0;
  if (path.op().state<BarrierOp>().mode == Mode::arrive) {
    warp.checks->pass_barrier(id);
    warp.wake(all_lanes);
  } else {
    if (barrier.threads == 0 && is_aligned_barrier(path.op())) {
      if (barrier.first_op == nullptr) barrier.first_op = &path.op();
      if (barrier.first_op != &path.op()) report_split_block(warp, barrier);
    }
    barrier.waiting |= lane_bit(warp.index);
    block.ready &= ~lane_bit(warp.index);
  }
  if (is_complete(block, barrier)) release(block, id);
}

void release_barriers(Block& block) {
  for (const unsigned id : EachLane{block.used_barriers}) {
    if (is_complete(block, block.barriers[id])) release(block, id);
  }
}

}  // namespace wf::sim
