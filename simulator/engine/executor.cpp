#include "simulator/engine/executor.hpp"

#include <algorithm>
#include <new>
#include <tuple>

#include "simulator/engine/cluster.hpp"
#include "simulator/engine/float_mode.hpp"
#include "simulator/engine/special_registers.hpp"

namespace wf::sim {
namespace {

constexpr std::size_t most_kept_blocks = 64;

}  // namespace

Executor::Executor(Grid& grid, Findings& findings)
    : grid(grid),
      checks(findings, grid.space.origins),
      hang_check(*this),
      counters_(&unread_counter_, 1) {}

void Executor::configure(const Settings& settings) {
  traces_specials_ = settings.trace_specials;
  counters_ = settings.counters.empty() ? std::span(&unread_counter_, 1) : settings.counters;
}

std::optional<FaultKind> Executor::run(const Launch& launch) {
  const DefaultFloatMode float_mode;
  CaseState& current = grid.current_case;
  const Findings::Mark found = checks.findings.mark();
  const std::tuple clocks{current.steps, current.clock_reads, current.slept};
  std::optional<FaultKind> ending = run_once(&launch);
  // The first rerun finds all loads of the bytes that had a race, and the second follows them.
  for (int reruns = 0; reruns < 2 && ending != FaultKind::race; ++reruns) {
    if (!checks.undo_for_rerun()) break;
    checks.findings.roll_back(found);
    std::tie(current.steps, current.clock_reads, current.slept) = clocks;
    grid.rewind();
    ending = run_once(nullptr);
  }
  grid.end();
  return ending;
}

std::optional<FaultKind> Executor::run_once(const Launch* launch) {
  std::optional<FaultKind> ending = FaultKind::unsupported;
  try {
    if (launch != nullptr) grid.begin(*launch);
    begin_launch(launch == nullptr);
    run_blocks();
    ending.reset();
  } catch (const LaunchEnded& ended) {
    grid.current_case.steps = steps();
    ending = ended.kind;
  } catch (const ptx::ParseError& error) {
    checks.findings.report(grid.unsupported(error.what()));
  } catch (const std::bad_alloc&) {
    checks.findings.report(grid.unsupported("the host ran out of memory while simulating " +
                                            grid.kernel().info().pretty_name));
  }
  end_launch();
  return ending;
}

void Executor::begin_launch(bool is_rerun) {
  const KernelInfo& kernel = grid.kernel().info();
  checks.begin_launch({kernel.name, kernel.pretty_name, grid.launch().wants_footprint, is_rerun,
                       grid.launch().overlapped, grid.launch().overlapped_kernel});
  hang_check.begin_launch();
  warp_flips_ = (grid.current_case.schedule.seed * 0x9e3779b97f4a7c15) >> 59;
  choices.begin_launch(grid.current_case.schedule, grid.current_case.launches);
  store_buffer.clear();
  started_blocks_ = 0;
  next_index_ = {};
  window_.clear();
  entry_ = &grid.kernel().entry();
  entry_constants_ = grid.constants(*entry_);
  jit.begin_launch(grid, counters_);
  jit_entries_ = jit.entries(*entry_);
}

void Executor::end_launch() {
  running_ = nullptr;
  checks.end_launch(grid.touched(), grid.workspace());
  if (resident_.empty() && blocks_.size() <= most_kept_blocks) return;
  resident_.clear();
  if (blocks_.size() > most_kept_blocks) blocks_.resize(most_kept_blocks);
  spare_blocks_.clear();
  for (const auto& block : blocks_) spare_blocks_.push_back(block.get());
  spare_frames_.clear();
  for (const auto& frame : frames_) spare_frames_.push_back(frame.get());
}

CallFrame& Executor::new_frame() {
  if (spare_frames_.empty()) return *frames_.emplace_back(std::make_unique<CallFrame>());
  CallFrame& frame = *spare_frames_.back();
  spare_frames_.pop_back();
  return frame;
}

std::uint64_t Executor::read_clock() {
  CaseState& now = grid.current_case;
  ++now.clock_reads;
  return 4 * steps() + now.slept + now.clock_reads * (now.clock_reads + 16);
}

Block& Executor::start_block() {
  if (spare_blocks_.empty()) {
    spare_blocks_.push_back(blocks_.emplace_back(std::make_unique<Block>()).get());
  }
  Block& block = *resident_.emplace_back(spare_blocks_.back());
  spare_blocks_.pop_back();
  if (block.launch != grid.serial()) set_up(block);

  place(block);
  prefetcher.begin_block();
  fill_block_bank(block.bank.data(), block.index,
                  flatten(block.index, grid.launch().grid) % std::max(grid.launch().sm_count, 1U));
  block.copy_arrivals.clear();
  block.live = block.ready = lanes_below(block.warp_count);
  checks.begin_block(block.checked, block.linear_index, block.warp_count);
  for (; block.used_barriers != 0; block.used_barriers &= block.used_barriers - 1) {
    block.barriers[std::countr_zero(block.used_barriers)] = {};
  }
  for (unsigned i = 0; i < block.shared_count; ++i) {
    Region& array = block.shared[i];
    array.clear();
    if (grid.kernel().shared_arrays()[i].kind == SharedArray::Kind::reserved)
      array.define(0, array.size);
  }
  for (Warp& warp : block.warps()) start_warp(warp);
  if (grid.kernel().has_compact_shared() && !grid.kernel().uses_clusters()) {
    form_cluster(std::span(resident_).last(1));
  }
  return block;
}

/// What all of a launch's blocks have in common.
void Executor::set_up(Block& block) {
  block.launch = grid.serial();
  if (block.bank.size() == 0) block.bank = Pages(block_bank_bytes);

  const std::vector<SharedArray>& arrays = grid.kernel().shared_arrays();
  block.shared_count = arrays.size();
  block.spaced_count = grid.kernel().has_compact_shared() ? 0 : arrays.size();
  block.cluster.reset();
  if (block.shared.size() < arrays.size()) block.shared.resize(arrays.size());
  for (std::uint32_t i = 0; i < arrays.size(); ++i) {
    Region& region = block.shared[i];
    const bool is_dynamic = arrays[i].kind == SharedArray::Kind::dynamic;
    region.reset(is_dynamic ? grid.launch().dynamic_shared_bytes : arrays[i].size);
    region.address = addresses::generic_of_shared(arrays[i].address);
    region.kind = MemoryKind::shared;
    if (region.name != arrays[i].name) region.name = arrays[i].name;
  }

  block.warp_count = (grid.block_threads() + warp_size - 1) / warp_size;
  if (block.warp_storage.size() < block.warp_count) block.warp_storage.resize(block.warp_count);
  for (unsigned i = 0; i < block.warp_count; ++i) {
    Warp& warp = block.warp_storage[i];
    warp.banks[static_cast<unsigned>(Bank::thread)] = grid.thread_bank(i);
    warp.banks[static_cast<unsigned>(Bank::block)] = block.bank.data();
    warp.counters = counters_.data();
    warp.counter_mask = counters_.size() - 1;
    warp.index = i;
    warp.counts_entries = !grid.is_share();
    warp.grid = &grid;
    warp.executor = this;
    warp.checks = &checks;
    warp.block = &block;
  }
}

void Executor::start_warp(Warp& warp) {
  const LaneMask lanes =
      lanes_below(std::min(grid.block_threads() - warp.index * warp_size, warp_size));
  warp.gone = ~lanes;
  warp.steps = 0;
  warp.must_yield = false;
  warp.preempted = nullptr;
  warp.watch = {};
  if (grid.current_case.is_limited()) warp.watch.next_look = warp.watch.next_probe = 512;
  warp.copies.clear();
  warp.kernel_frame.enter(*entry_, entry_constants_, jit_entries_);
  warp.kernel_frame.lanes = lanes;
  warp.path_storage[0] = {enter(warp, *entry_->entry), &warp.kernel_frame, lanes};
  warp.path_count = 1;
  grid.current_case.steps += warp.steps;
}

}  // namespace wf::sim
