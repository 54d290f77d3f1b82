// The reports of the `stream` check.
#pragma once

#include <cstdint>

#include "simulator/checks/stream_order.hpp"
#include "simulator/memory/memory.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf::sim {

Fault unordered_work(const StreamOrder::Work& work, const StreamOrder::Conflict& conflict,
                     const Allocation& allocation);

/// `access` is an address in the host code that touched the byte at `address`.
Fault unordered_host_access(const void* access, bool is_store, std::uint64_t address,
                            const StreamOrder::Work& writer, const Allocation& allocation);

}  // namespace wf::sim
