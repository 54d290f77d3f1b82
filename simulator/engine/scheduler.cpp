// The order in which a launch's blocks and warps run.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "simulator/engine/cluster.hpp"
#include "simulator/engine/executor.hpp"
#include "simulator/engine/special_registers.hpp"
#include "simulator/engine/sync_faults.hpp"
#include "simulator/memory/repeated_pages.hpp"

namespace wf::sim {
namespace {

/// The size of a launch is judged after each this many blocks.
constexpr std::uint64_t batch = 4096;

/// How many blocks may be alive at once.
std::uint64_t room_for_blocks(const Grid& grid) {
  return grid.launch().cooperative ? grid.block_count()
                                   : std::max(grid.launch().resident_blocks, 1U);
}

/// The index of a block, if they are counted cluster by cluster.
ptx::Extents index_by_clusters(const Launch& launch, std::uint64_t number) {
  const auto [x, y, z] = launch.cluster;
  const ptx::Extents clusters{launch.grid[0] / x, launch.grid[1] / y, launch.grid[2] / z};
  const ptx::Extents outer = unflatten(number / cluster_size(launch), clusters);
  const ptx::Extents inner = unflatten(number % cluster_size(launch), launch.cluster);
  return {outer[0] * x + inner[0], outer[1] * y + inner[1], outer[2] * z + inner[2]};
}

/// The number of the next group of `size` blocks to start, which stays the last in `window`.
std::uint64_t next_in_window(std::vector<std::uint32_t>& window, const Grid& grid, Choices& choices,
                             std::uint64_t started_blocks, unsigned size) {
  if (!window.empty()) return window.back();
  // Scans wait for lower blocks, as GPUs let them. So only blocks that fit together change places.
  const std::uint64_t widest = choices.schedule.block_order ? 256 : 1;
  const std::uint64_t blocks =
      std::min({widest, room_for_blocks(grid), grid.block_count() - started_blocks});
  window.resize(std::max<std::uint64_t>(blocks / size, 1));
  std::iota(window.begin(), window.end(), started_blocks / size);
  if (!choices.reverses()) choices.shuffle(std::span(window));
  return window.back();
}

}  // namespace

void Executor::run_blocks() {
  batch_start_ = grid.current_case.steps;
  if (grid.kernel().uses_clusters() && !grid.launch().sample.empty() && !grid.is_share()) {
    checks.findings.stop(grid.unsupported("a launch of clusters cannot be sampled"));
  } else if (grid.kernel().uses_clusters()) {
    run_clusters(room_for_blocks(grid));
  } else if (choices.schedule.block_order || choices.schedule.interleave) {
    run_in_flight(room_for_blocks(grid));
  } else {
    run_in_order(room_for_blocks(grid));
  }
}

/// A block starts once the one before has ended or is waiting.
void Executor::run_in_order(std::uint64_t room) {
  const std::uint64_t total = grid.block_count();
  while (started_blocks_ < total || !resident_.empty()) {
    if (started_blocks_ == total || resident_.size() == room) {
      sweep();
    } else if (Block& block = start_block(); run_block(block)) {
      resident_.pop_back();
      spare_blocks_.push_back(&block);
    }
  }
}

/// A few blocks take turns, and more join them while those are waiting.
void Executor::run_in_flight(std::uint64_t room) {
  constexpr unsigned patience = 32;
  const std::uint64_t total = grid.block_count();
  std::uint64_t in_flight = std::min(room, choices.schedule.interleave ? 2 + choices.below(7) : 1);
  for (unsigned waited = 0; started_blocks_ < total || !resident_.empty();) {
    while (started_blocks_ < total && resident_.size() < in_flight) start_block();
    if (choices.schedule.interleave) choices.shuffle(std::span(resident_));
    const std::uint64_t progress = grid.progress;
    has_spun_ = false;
    sweep();
    if (resident_.size() < in_flight) {
      waited = 0;
    } else if (has_spun_ && (grid.progress == progress || ++waited == patience)) {
      in_flight = std::min(room, 2 * in_flight);
      waited = 0;
    }
  }
}

/// Like `run_in_flight`, but a cluster's blocks start together. They wait for each other all the
/// time, so it takes longer to tell that they wait for a later cluster.
void Executor::run_clusters(std::uint64_t room) {
  constexpr unsigned patience = 1024;
  const std::uint64_t total = grid.block_count();
  const unsigned size = cluster_size(grid.launch());
  const std::uint64_t most = std::max<std::uint64_t>(room / size, 1);
  std::uint64_t in_flight = std::min(most, choices.schedule.interleave ? 2 + choices.below(3) : 1);
  for (unsigned waited = 0; started_blocks_ < total || !resident_.empty(); ++waited) {
    while (started_blocks_ < total && resident_.size() + size <= in_flight * size) {
      for (unsigned i = 0; i < size; ++i) start_block();
      form_cluster(std::span(resident_).last(size));
      waited = 0;
    }
    if (choices.schedule.block_order || choices.schedule.interleave) {
      choices.shuffle(std::span(resident_));
    }
    const std::uint64_t progress = grid.progress;
    sweep();
    if (grid.progress == progress || waited == patience) {
      in_flight = std::min(most, 2 * in_flight);
      waited = 0;
    }
  }
}

std::optional<ptx::Extents> Executor::cancel_cluster() {
  if (started_blocks_ == grid.block_count()) return std::nullopt;
  const unsigned size = cluster_size(grid.launch());
  const std::uint64_t cluster = next_in_window(window_, grid, choices, started_blocks_, size);
  window_.pop_back();
  started_blocks_ += size;
  return index_by_clusters(grid.launch(), cluster * size);
}

void Executor::place(Block& block) {
  if (grid.current_case.is_limited()) {
    check_limit();
  } else if (started_blocks_ % batch == 0 && started_blocks_ != 0) {
    check_size();
  }
  if (grid.kernel().uses_clusters()) {
    const unsigned size = cluster_size(grid.launch());
    const std::uint64_t cluster = next_in_window(window_, grid, choices, started_blocks_, size);
    const std::uint64_t number = cluster * size + started_blocks_ % size;
    // A share counts its blocks cluster by cluster.
    block.index = index_by_clusters(grid.launch(), grid.linear_index(number));
    block.linear_index = grid.is_share() ? number : flatten(block.index, grid.launch().grid);
    if (++started_blocks_ % size == 0) window_.pop_back();
    return;
  }
  if (!choices.schedule.block_order && grid.launch().sample.empty()) {
    block.linear_index = started_blocks_++;
    block.index = next_index_;
    for (unsigned axis = 0; ++next_index_[axis] == grid.launch().grid[axis] && axis < 2; ++axis) {
      next_index_[axis] = 0;
    }
    return;
  }
  block.linear_index = next_in_window(window_, grid, choices, started_blocks_, 1);
  block.index = grid.block_index(block.linear_index);
  window_.pop_back();
  ++started_blocks_;
}

void Executor::check_limit() {
  // A kernel that strides through a giant gets there long before it runs out of steps.
  constexpr std::size_t most_giant_bytes = std::size_t{256} << 20;
  if (steps() > grid.current_case.max_steps) exceed_limit("the case takes too many instructions");
  if (std::ranges::any_of(grid.touched(), &Region::is_giant) &&
      resident_repeated_bytes() > most_giant_bytes) {
    exceed_limit("the case touches too much of a giant");
  }
}

void Executor::count_undefined_step() {
  if (++grid.current_case.undefined_steps > grid.current_case.max_undefined_steps)
    exceed_limit("the case takes too many instructions on undefined values");
}

void Executor::exceed_limit(const char* message) {
  grid.current_case.is_over_limit = true;
  checks.findings.stop(grid.unsupported(message));
}

/// Gives up on millions of blocks that would take minutes, if they are like the last ones.
void Executor::check_size() {
  const std::uint64_t remaining_blocks = grid.block_count() - started_blocks_;
  const std::uint64_t steps = grid.current_case.steps;
  const std::uint64_t block_steps = (steps - std::exchange(batch_start_, steps)) / batch;
  constexpr std::uint64_t many_blocks = std::uint64_t{1} << 22;
  // Starting a warp takes about as long as this many instructions.
  constexpr std::uint64_t start_steps = 32;
  constexpr double warp_budgets = 256;
  const std::uint64_t cost =
      block_steps + start_steps * ((grid.block_threads() + warp_size - 1) / warp_size);
  if (remaining_blocks < many_blocks || static_cast<double>(remaining_blocks) * cost <=
                                            warp_budgets * grid.program.tuning.step_budget) {
    return;
  }
  checks.findings.stop(grid.unsupported(fmt::format(
      "the grid is too large to simulate: {} has {} blocks of {} threads",
      grid.kernel().info().pretty_name, started_blocks_ + remaining_blocks, grid.block_threads())));
}

void Executor::sweep() {
  for (std::size_t i = 0; i < resident_.size();) {
    if (run_block(*resident_[i])) {
      spare_blocks_.push_back(resident_[i]);
      resident_.erase(resident_.begin() + i);
    } else {
      ++i;
    }
  }
  ++sweeps_;
}

bool Executor::run_block(Block& block) {
  // A warp that spins on shared memory most likely waits for its own block.
  constexpr unsigned patience = 256;
  checks.resume_block(block.checked);
  const unsigned span = std::bit_ceil(block.warp_count);
  for (unsigned waited = 0; waited < patience;) {
    unsigned impatience = 0;
    bool has_yielded = false;
    if (choices.schedule.interleave) warp_flips_ = choices.below(warp_size);
    for (unsigned i = 0; i < span; ++i) {
      const unsigned index = (i ^ warp_flips_) & (span - 1);
      if (!has_lane(block.ready, index)) continue;
      Warp& warp = block.warp_storage[index];
      if (run_turn(warp)) impatience |= warp.watch.polls_global ? patience / 2 : 1;
      has_yielded |= warp.preempted != nullptr;
    }
    if (block.live == 0) return true;
    if (block.ready == 0) report_blocked_warps(block);
    if (has_yielded && choices.schedule.interleave && choices.toss()) break;
    waited += impatience;
  }
  return false;
}

bool Executor::run_turn(Warp& warp) {
  running_ = &warp;
  steps_before_turn_ = warp.steps;
  warp.watch.polls_global = false;
  checks.begin_turn(warp.index);
  const bool spins = run_warp(warp);
  const std::uint64_t steps = warp.steps - steps_before_turn_;
  grid.current_case.steps += steps;
  running_ = nullptr;
  if (spins) {
    has_spun_ = true;
    hang_check.count_spin(warp, steps);
  }
  return spins;
}

}  // namespace wf::sim
