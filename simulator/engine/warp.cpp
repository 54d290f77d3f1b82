#include "simulator/engine/warp.hpp"

#include <cstring>

#include "simulator/engine/grid.hpp"
#include "simulator/memory/digest.hpp"

namespace wf::sim {

void CallFrame::enter(const Code& entered, std::byte* constant_bank, JitEntry* jit_entries) {
  constants = constant_bank;
  entries = jit_entries;
  code = &entered;
  if (registers.size() < entered.register_bytes) registers = Pages(entered.register_bytes);
  undefined.reset();
  for (const Slot slot : entered.read_before_written) {
    auto* units = reinterpret_cast<Words*>(registers.data() + slot.offset);
    units[0] = units[slot.lane_bytes / 8] = Words{};
  }
  if (!entered.locals.empty()) {
    locals.kind = MemoryKind::local;
    locals.reset(std::uint64_t{warp_size} * entered.local_bytes);
  }
}

void Warp::wake_among_paths(LaneMask lanes) {
  for (unsigned i = path_count; i-- > 0;) {
    Path& path = path_storage[i];
    if (path.wait == Wait::nothing || (path.lanes & lanes) == 0) continue;
    const Path woken{path.next, path.frame, path.lanes & lanes};
    path.lanes &= ~lanes;
    if (path.lanes == 0) remove_path(path);
    park(woken);
  }
}

ThreadName Warp::thread(unsigned lane) const { return grid->thread(actor(), lane); }

std::vector<Frame> OpContext::stack() const {
  constexpr std::size_t most_frames = 64;
  std::vector<Frame> frames;
  const Op* at = &op_;
  for (const CallFrame* frame = &frame_; frame != nullptr && frames.size() < most_frames;
       at = frame->call, frame = frame->caller) {
    const FunctionSource& function = *frame->code->source;
    function.module->append_frames(function, at->site->instruction, frames);
  }
  return frames;
}

Actor OpContext::actor() const { return warp_.actor(); }

std::uint64_t OpContext::id() const {
  std::uint64_t digest = mix(0, reinterpret_cast<std::uintptr_t>(&op_));
  for (const CallFrame* callee = &frame_; callee->caller != nullptr; callee = callee->caller) {
    digest = mix(digest, reinterpret_cast<std::uintptr_t>(callee->call));
  }
  return digest;
}

const std::string& OpContext::kernel() const { return warp_.grid->kernel().info().pretty_name; }

ThreadName OpContext::thread(Actor actor, unsigned lane) const {
  return warp_.grid->thread(actor, lane);
}

Fault Warp::fault(FaultKind kind, const Op& op, unsigned lane, const std::string& what) const {
  return OpContext(*this, op).fault(kind, lane, what);
}

}  // namespace wf::sim
