// bar and barrier: sync, arrive and red.
#include <fmt/core.h>

#include "simulator/engine/barrier.hpp"
#include "simulator/engine/undefined_flow.hpp"
#include "simulator/instructions/cluster.hpp"
#include "simulator/instructions/control.hpp"
#include "simulator/instructions/decode/builder.hpp"

namespace wf::sim {
namespace {

using ptx::Type;

using Mode = BarrierOp::Mode;

[[gnu::noinline, gnu::cold]] void check_operands(Warp& warp, const Op& op, LaneMask lanes) {
  for (unsigned i = 0; i < 2; ++i)
    require_defined(warp, op, op.source(i), lanes, "names a barrier");
  const auto stop = [&](const std::string& what) {
    warp.checks->findings.stop(warp.fault(FaultKind::sync, op, first_lane(lanes), what));
  };
  if (warp.barrier >= Block::barrier_count)
    stop(fmt::format("there is no barrier {}", warp.barrier));
  if (warp.barrier_threads % warp_size != 0)
    stop(
        fmt::format("a barrier's thread count, {}, is not a multiple of 32", warp.barrier_threads));
}

void run_barrier(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  warp.barrier = warp.get<std::uint32_t>(op.source(0), first_lane(lanes));
  warp.barrier_threads = warp.get<std::uint32_t>(op.source(1), first_lane(lanes));
  warp.suspend(&op + 1, lanes, Wait::barrier);
  if (warp.on_slow_path || warp.barrier >= Block::barrier_count ||
      warp.barrier_threads % warp_size != 0)
    check_operands(warp, op, lanes);
}

void decode_barrier(Decoder& d) {
  if (d.take("warp")) return decode_warp_barrier(d);
  if (d.take("cluster")) return decode_cluster_barrier(d);
  d.take("cta");
  BarrierOp barrier{.is_aligned = d.take("aligned") || d.opcode() == "bar"};
  const auto mode = d.take_one_of({"sync", "arrive", "popc", "and", "or"});
  if (!mode) d.reject();
  barrier.mode = static_cast<Mode>(*mode);

  const bool reduces = barrier.mode >= Mode::count;
  std::vector<Slot> dests;
  if (reduces) {
    const Type type = barrier.mode == Mode::count ? Type::u32 : Type::pred;
    if (!d.take("red") || d.take_type() != type) d.reject();
    dests.push_back(d.dest(0, type));
  }
  const bool has_count = d.operand_count() == (reduces ? 4 : 2);
  std::vector<Slot> sources{
      d.source(dests.size(), Type::u32),
      has_count ? d.source(dests.size() + 1, Type::u32) : d.constant(0, Type::u32)};
  if (reduces) sources.push_back(d.source(has_count ? 3 : 2, Type::pred));
  d.builder().push_own(Flow::control, run_barrier, dests, sources, barrier);
}

const Family barriers{{"bar", "barrier"}, decode_barrier};

}  // namespace

}  // namespace wf::sim
