// Runs a launch's blocks. It holds all that a thread needs of its own for that.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "simulator/checks/checks.hpp"
#include "simulator/engine/choices.hpp"
#include "simulator/engine/grid.hpp"
#include "simulator/engine/hang.hpp"
#include "simulator/engine/jit.hpp"
#include "simulator/engine/prefetcher.hpp"
#include "simulator/engine/store_buffer.hpp"
#include "simulator/engine/warp.hpp"

namespace wf::sim {

class Executor {
 public:
  Executor(Grid& grid, Findings& findings);

  void configure(const Settings& settings);
  /// Leaves its faults in the findings. Returns the kind of one that ended it early.
  std::optional<FaultKind> run(const Launch& launch);

  [[nodiscard]] bool traces_specials() const { return traces_specials_; }
  /// Whether every op has to take the slow path.
  [[nodiscard]] bool traces() const { return traces_specials_ || on_comparison != nullptr; }
  CallFrame& new_frame();
  void release(CallFrame& frame) { spare_frames_.push_back(&frame); }

  /// Since the case began, the running warp's too.
  [[nodiscard]] std::uint64_t steps() const {
    return grid.current_case.steps +
           (running_ != nullptr ? running_->steps - steps_before_turn_ : 0);
  }
  /// Ends the launch if they are more than the case may take.
  void check_limit();
  /// The same for ops that have undefined operands, before each.
  void count_undefined_step();
  /// A clock that speeds up the more it is read, so that waiting for it takes few steps.
  std::uint64_t read_clock();

  /// Takes the next cluster that has not started out of the launch, and gives its first block.
  std::optional<ptx::Extents> cancel_cluster();

  [[nodiscard]] const std::vector<Block*>& resident_blocks() const { return resident_; }
  [[nodiscard]] std::uint64_t started_blocks() const { return started_blocks_; }
  /// How often every resident block has had a turn.
  [[nodiscard]] std::uint64_t sweeps() const { return sweeps_; }

  Grid& grid;
  Checks checks;
  HangCheck hang_check;
  Choices choices;
  StoreBuffer store_buffer;
  Prefetcher prefetcher;
  Jit jit;
  std::function<void(const Comparison&)> on_comparison;
  /// For working out which of an op's results are undefined.
  struct {
    std::vector<Undefined> sources;
    std::vector<Undefined> results;
    std::vector<std::uint64_t> registers;
    std::vector<Slot> slots;
  } scratch;

 private:
  // executor.cpp sets things up and clears them away.
  /// Runs `launch`, or with null the last one again.
  std::optional<FaultKind> run_once(const Launch* launch);
  void begin_launch(bool is_rerun);
  void end_launch();
  Block& start_block();
  void set_up(Block& block);
  void start_warp(Warp& warp);

  // scheduler.cpp decides what runs next.
  void run_blocks();
  void run_in_order(std::uint64_t room);
  void run_in_flight(std::uint64_t room);
  void run_clusters(std::uint64_t room);
  /// Sets the indices of the block that starts next.
  void place(Block& block);
  /// Returns whether it finished. Otherwise it is waiting for another block, or has yielded.
  bool run_block(Block& block);
  /// Returns whether it is spinning.
  [[gnu::always_inline]] inline bool run_turn(Warp& warp);
  void sweep();
  void check_size();
  [[noreturn]] void exceed_limit(const char* message);

  bool traces_specials_ = false;
  std::span<std::uint8_t> counters_;
  std::uint8_t unread_counter_ = 0;

  const Code* entry_ = nullptr;
  std::byte* entry_constants_ = nullptr;
  JitEntry* jit_entries_ = nullptr;
  unsigned warp_flips_ = 0;  ///< Varies the order of a block's warps.
  std::uint64_t started_blocks_ = 0;
  ptx::Extents next_index_{};
  std::vector<std::uint32_t> window_;  ///< The next blocks to start, the first one last.
  std::uint64_t batch_start_ = 0;      ///< The steps at the last check of the launch's size.
  std::uint64_t sweeps_ = 0;
  bool has_spun_ = false;
  std::vector<Block*> resident_;
  Warp* running_ = nullptr;
  std::uint64_t steps_before_turn_ = 0;

  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Block*> spare_blocks_;
  std::vector<std::unique_ptr<CallFrame>> frames_;
  std::vector<CallFrame*> spare_frames_;
};

/// Counts a basic block as run, and gives its first op.
inline const Op* enter(Warp& warp, const BasicBlock& block) {
  warp.steps += block.steps;
  if (warp.counts_entries) [[likely]] {
    ++block.entries->hits;
    block.entries->last_case = warp.grid->current_case.number;
  }
  return block.first;
}

}  // namespace wf::sim
