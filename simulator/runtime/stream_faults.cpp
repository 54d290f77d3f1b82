#include "simulator/runtime/stream_faults.hpp"

#include <fmt/core.h>

#include "simulator/runtime/host_place.hpp"
#include "simulator/runtime/streams.hpp"

namespace wf::sim {
namespace {

using Use = StreamOrder::Use;

std::string describe(const StreamOrder::Work& work, const Place& place, Use use) {
  const char* verb = use == Use::read ? "reads" : use == Use::write ? "writes" : "updates";
  return fmt::format("{} on {}{} {}", work.name, describe_stream(work.stream_number), at(place),
                     verb);
}

}  // namespace

Fault unordered_work(const StreamOrder::Work& work, const StreamOrder::Conflict& conflict,
                     const Allocation& allocation) {
  Fault fault{.kind = FaultKind::stream,
              .place = host_place(work.caller),
              .other = host_place(conflict.earlier.caller)};
  fault.message = fmt::format(
      "{} bytes {} to {} of {}\n{} them too, and no event or synchronization puts it first",
      describe(work, fault.place, conflict.later.use), conflict.later.begin - allocation.address,
      conflict.later.end - allocation.address - 1, allocation.describe(),
      describe(conflict.earlier, fault.other, conflict.earlier_use));
  return fault;
}

Fault unordered_host_access(const void* access, bool is_store, std::uint64_t address,
                            const StreamOrder::Work& writer, const Allocation& allocation) {
  Fault fault{
      .kind = FaultKind::stream, .place = host_place(access), .other = host_place(writer.caller)};
  fault.message =
      fmt::format("host code{} {} byte {} of {}\n{} it, and the host has not waited for that",
                  at(fault.place), is_store ? "writes" : "reads", address - allocation.address,
                  allocation.describe(), describe(writer, fault.other, Use::write));
  if (fault.place.line == 0) fault.place = fault.other;
  return fault;
}

}  // namespace wf::sim
