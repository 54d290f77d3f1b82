#include "simulator/exec/warp.hpp"

#include <fmt/core.h>

#include <cstring>

#include "simulator/exec/grid.hpp"

namespace wf::sim {

void Frame::enter(const Code& entered) {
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

void Warp::park(const Path& path) {
  for (Path& other : paths()) {
    if (other.next == path.next && other.frame == path.frame && other.wait == path.wait) {
      other.lanes |= path.lanes;
      return;
    }
  }
  path_storage[path_count++] = path;
}

void Warp::suspend(const Op* next, LaneMask lanes, Wait wait) {
  active &= ~lanes;
  must_reschedule = true;
  park({next, frame, lanes, wait});
}

void Warp::wake(LaneMask lanes) {
  for (unsigned i = path_count; i-- > 0;) {
    Path& path = path_storage[i];
    if (path.wait == Wait::nothing || (path.lanes & lanes) == 0) continue;
    const Path woken{path.next, path.frame, path.lanes & lanes};
    path.lanes &= ~lanes;
    if (path.lanes == 0) remove_path(path);
    park(woken);
  }
}

void Warp::switch_to(Frame& other) {
  frame = &other;
  banks[static_cast<unsigned>(Bank::frame)] = other.registers.data();
  banks[static_cast<unsigned>(Bank::constant)] = other.code->constants.data();
  careful = other.undefined.any() || grid->traces_specials() ? 1 : 0;
}

Registers Warp::view(const Frame& other) const {
  return {.banks = {other.registers.data(), other.code->constants.data(), banks[2], banks[3]}};
}

ThreadName Warp::thread(unsigned lane) const { return grid->thread(actor(), lane); }

Fault Warp::fault(FaultKind kind, const Place& place, unsigned lane,
                  const std::string& what) const {
  return {kind,
          fmt::format("{}\n  in {}{}, {}", what, grid->kernel().info().pretty_name, at(place),
                      thread(lane).describe()),
          place};
}

}  // namespace wf::sim
