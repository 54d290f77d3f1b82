// The state of a running cluster, and of its blocks' asynchronous operations.
//
// Only a kernel with `Kernel::has_compact_shared` has any. In a launch without clusters, each block
// is a cluster of one.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "simulator/checks/asynchronous.hpp"
#include "simulator/engine/warp.hpp"

namespace wf::sim {

/// What the checks need of an mbarrier, beside its 64 bits.
struct MbarrierHistory {
  /// A phase stands for tcgen05 operations too, once a commit has arrived in it.
  struct Commit {
    std::uint32_t phase = 0;
    Completion completion;
  };

  /// The phase of the cluster's barrier, from 1, that its last init came before the end of.
  std::uint32_t initialized_in = UINT32_MAX;
  std::uint32_t ended_phases = 0;
  Timeline phases;
  std::vector<Commit> commits;
};

/// A warp's last wait for an mbarrier, if that failed.
struct FailedWait {
  const Place* place = nullptr;
  const Region* region = nullptr;
  std::uint64_t offset = 0;
  std::uint32_t arrivals = 0;
  std::int32_t bytes = 0;
};

/// Operations that one thread or warp numbers, and then waits for.
struct Sequence {
  std::uint32_t count = 0;
  Timeline timeline;

  /// That of an operation in the group that is not committed yet.
  Completion open_group() { return {&timeline, count + 1}; }
  Completion next() { return {&timeline, ++count}; }
};

struct WarpOperations {
  /// The wgmma that is to write a register.
  struct Accumulation {
    std::uint32_t group = 0;
    const Place* place = nullptr;
  };

  std::map<unsigned, Sequence> bulk_groups;  ///< By lane.
  std::uint32_t committed_wgmma_groups = 0;
  std::uint32_t completed_wgmma_groups = 0;
  std::vector<Accumulation> accumulations;  ///< By index into `ptx::Body::registers`.
  Sequence tensor_products;                 ///< tcgen05.mma and tcgen05.cp
  Sequence tensor_loads;
  Sequence tensor_stores;
  /// The phase of the cluster's barrier, from 1, in which each lane has arrived and not waited.
  std::array<std::uint32_t, warp_size> cluster_phases{};
  FailedWait failed_wait;
};

struct TensorMemory {
  static constexpr unsigned lanes = 128;
  static constexpr unsigned columns = 512;
  /// The origin of a cell that has not been written since it was allocated.
  static constexpr OriginId unwritten = UINT32_MAX;

  struct Cell {
    std::uint32_t bits = 0;
    OriginId undefined = unwritten;
  };

  std::array<std::array<Cell, lanes>, columns> cells;
  std::array<const Place*, columns> allocated_at{};  ///< Null for a free column.
  bool may_allocate = true;
  AsyncHistory history;
};

struct ClusterMember {
  /// Another block's last load or store in this one's shared memory.
  struct Visit {
    Moment moment;
    const Place* place = nullptr;
    unsigned lane = 0;
  };

  Block* block = nullptr;  ///< Null once it has exited.
  const Place* exited_at = nullptr;
  std::vector<WarpOperations> warps;
  std::array<Timeline, warp_size / 4> wgmma_groups;    ///< By warpgroup.
  std::map<std::uint32_t, MbarrierHistory> mbarriers;  ///< By `addresses::compact_offset`.
  AsyncHistory shared_history;
  ProxyCheck proxies;
  std::vector<Visit> visits;  ///< One for each warp, until an exit is ordered after it.
  std::unique_ptr<TensorMemory> tensor_memory;
};

struct Cluster {
  std::vector<ClusterMember> members;  ///< By rank.

  // barrier.cluster
  std::uint32_t live_threads = 0;
  std::uint32_t arrivals = 0;
  std::uint32_t ended_phases = 0;
  /// Their addresses stand for even and odd phases in the race check.
  std::array<char, 2> flags{};

  /// Ends the barrier's phase if every live thread has arrived.
  void advance();
};

inline ClusterMember& member_of(const Warp& warp) {
  return warp.block->cluster->members[warp.block->rank];
}
inline WarpOperations& operations_of(const Warp& warp) { return member_of(warp).warps[warp.index]; }

/// Makes `blocks` one cluster, in the order of their ranks.
void form_cluster(std::span<Block* const> blocks);
/// Before `lanes` exit at `op`.
void leave_cluster(Warp& warp, const Op& op, LaneMask lanes);

/// The block that a shared address names. Ends the launch if there is none, or it has exited.
ClusterMember& owner_of(Warp& warp, const Op& op, unsigned lane, std::uint32_t address);

/// Lines, each after a newline, that say what the mbarriers that warps wait for still lack.
std::string describe_failed_waits(const Warp& warp);

}  // namespace wf::sim
