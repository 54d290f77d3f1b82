// What the engine tells the checks. They know nothing else of it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/checks/touched.hpp"
#include "simulator/memory/addresses.hpp"
#include "simulator/memory/region.hpp"
#include "simulator/ptx/lanes.hpp"
#include "simulator/ptx/places.hpp"

namespace wf::sim {

/// One warp of a launch.
struct Actor {
  std::uint32_t block = 0;  ///< Its linear index in the grid.
  std::uint8_t warp = 0;

  bool operator==(const Actor&) const = default;
};

/// The instruction that causes an event, for a check that has something to report. It lasts as long
/// as the event.
class Context {
 public:
  [[nodiscard]] virtual Actor actor() const = 0;
  /// The user's line. Never null.
  [[nodiscard]] virtual const Place* place() const = 0;
  /// Within a launch, it stands for the instruction and the calls that led to it.
  [[nodiscard]] virtual std::uint64_t id() const = 0;
  [[nodiscard]] virtual const std::string& kernel() const = 0;
  [[nodiscard]] virtual std::vector<Frame> stack() const = 0;
  /// Of any warp of the launch.
  [[nodiscard]] virtual ThreadName thread(Actor actor, unsigned lane) const = 0;

  /// A fault of `lane`: `what`, then a line that says where.
  [[nodiscard]] Fault fault(FaultKind kind, unsigned lane, std::string_view what) const;

 protected:
  ~Context() = default;
};

/// The line of a fault's message that says where it is, after a newline.
std::string where_line(const Fault& fault, const ThreadName& thread);

struct LaunchEvent {
  std::string_view symbol;  ///< The kernel's name in the PTX.
  std::string_view kernel;
  bool wants_footprint = false;
  /// It has run already and been undone, to follow the values of loads that turned out to race.
  bool is_rerun = false;
  /// As in `Launch`.
  std::span<const Touched> overlapped;
  std::string_view overlapped_kernel;
};

enum class Scope : std::uint8_t { block, device };

enum class AccessKind : std::uint8_t {
  load,
  strong_load,  ///< Volatile, relaxed or acquire.
  store,
  strong_store,
  atomic,
  compare_and_swap,
};

constexpr bool is_load(AccessKind kind) { return kind <= AccessKind::strong_load; }
constexpr bool is_strong(AccessKind kind) {
  return kind != AccessKind::load && kind != AccessKind::store;
}
/// As in "volatile load".
const char* noun_for(AccessKind kind);

/// How an instruction accesses memory.
struct Access {
  std::int64_t offset = 0;
  LaneMask only = all_lanes;
  std::uint16_t reachable = 0;  ///< Bit i stands for `MemoryKind` i.
  bool is_shared = false;       ///< The address is in its 32-bit form.
  AccessKind kind = AccessKind::load;
  Scope scope = Scope::device;
  bool releases : 1 = false;
  bool acquires : 1 = false;
  bool wants_data : 1 = false;       ///< A volatile load that is not polling a flag.
  bool is_guess : 1 = false;         ///< A load of what an atomic is about to replace.
  bool is_non_coherent : 1 = false;  ///< ld.global.nc
  bool skips_l1 : 1 = false;         ///< ld.cg
  bool may_have_twins : 1 = false;   ///< A store that `twins_of` should look at.
  /// Lanes whose numbers differ only in these bits store one sum, each rounded in its own way.
  std::uint8_t butterfly = 0;
  std::uint8_t element_bytes = 4;
  std::uint8_t elements = 1;
  bool is_signed = false;
  std::uint8_t operation = 0;  ///< For the family's own use.

  [[nodiscard]] unsigned bytes() const { return element_bytes * elements; }
  [[nodiscard]] bool reaches(MemoryKind memory) const {
    return (reachable >> static_cast<unsigned>(memory) & 1) != 0;
  }
  [[nodiscard]] bool reaches(const Region& region) const {
    return reaches(region.kind) && !region.is_freed;
  }
  /// The generic address, given a lane's base.
  [[nodiscard]] std::uint64_t address(std::uint64_t base) const {
    return is_shared ? addresses::generic_of_shared(base + offset) : base + offset;
  }
};

/// One lane's access to bytes inside a region.
struct LaneAccess {
  const Context& context;
  const Access& access;
  Region& region;
  std::uint64_t offset;
  unsigned bytes;
  unsigned lane;
  const std::byte* value = nullptr;  ///< What a store is about to write.

  [[nodiscard]] std::uint64_t address() const { return region.address + offset; }
};

/// The bytes that all lanes of one instruction access, if they are in one region.
struct WarpSpan {
  enum class Shape : std::uint8_t {
    consecutive,  ///< Adjacent lanes access adjacent bytes.
    uniform,
    scattered,
  };

  Region* region;
  MemoryKind kind;       ///< The region's. As a constant, it spares many tests.
  std::uint64_t offset;  ///< The lowest.
  std::uint32_t length;  ///< From there to the end of the highest.
  LaneMask lanes;
  unsigned bytes;  ///< Of each lane.
  Shape shape;
  std::uint8_t twins = 0;  ///< Those that `lanes` stand for: see `twins_of`.
  /// If scattered, each lane's distance from `offset`. An idle lane repeats the first lane's.
  alignas(32) Words distances;
};

}  // namespace wf::sim
