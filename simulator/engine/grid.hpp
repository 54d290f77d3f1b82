// The state of one launch: what all of its blocks share, whichever executor runs them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "simulator/checks/events.hpp"
#include "simulator/engine/module.hpp"
#include "simulator/engine/reduction_log.hpp"

namespace wf::sim {

/// What lasts from one `begin_case` to the next.
struct CaseState {
  std::uint64_t number = 1;
  Schedule schedule;
  std::uint64_t steps = 0;
  std::uint64_t max_steps = UINT64_MAX;
  /// Ops that had undefined operands, in reruns too.
  std::uint64_t undefined_steps = 0;
  std::uint64_t max_undefined_steps = UINT64_MAX;
  bool is_over_limit = false;
  std::uint64_t launches = 0;
  std::uint64_t clock_reads = 0;
  std::uint64_t slept = 0;
  std::optional<SpecialOrigin> first_nan;
  std::optional<SpecialOrigin> first_inf;

  [[nodiscard]] bool is_limited() const { return max_steps != UINT64_MAX; }
};

/// Fills `Program::parameters`, before any grid begins the launch.
void copy_arguments(Program& program, const Launch& launch);

/// Lasts as long as the machine, so that a launch allocates nothing.
class Grid {
 public:
  explicit Grid(Program& program) : Grid(program, program.space, nullptr) {}
  /// For a share, whose `space` stands for the program's.
  Grid(Program& program, AddressSpace& space, ReductionLog* reductions);

  /// Throws std::bad_alloc. `end` must follow in any case.
  void begin(const Launch& launch);
  void end();
  /// Takes back what device code has printed and freed, so that the launch can run again.
  void rewind();

  /// Whether it runs one thread's share of each launch: see team.hpp.
  [[nodiscard]] bool is_share() const { return reductions != nullptr; }
  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] Kernel& kernel() const { return *launch_.kernel; }
  /// No two launches have the same.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  /// Of those that run.
  [[nodiscard]] std::uint64_t block_count() const {
    if (!launch_.sample.empty()) return launch_.sample.size();
    return std::uint64_t{launch_.grid[0]} * launch_.grid[1] * launch_.grid[2];
  }
  /// The linear index and %ctaid of one of them.
  [[nodiscard]] std::uint64_t linear_index(std::uint32_t number) const {
    return launch_.sample.empty() ? number : launch_.sample[number];
  }
  [[nodiscard]] ptx::Extents block_index(std::uint32_t number) const;
  [[nodiscard]] unsigned block_threads() const { return block_threads_; }
  [[nodiscard]] bool uses_vector_code() const { return uses_vector_code_; }
  [[nodiscard]] ThreadName thread(Actor actor, unsigned lane) const;
  /// A fault of the whole launch.
  [[nodiscard]] Fault unsupported(std::string message) const;

  /// The constant bank of `code`, with this launch's values in it.
  std::byte* constants(const Code& code);
  [[nodiscard]] std::byte* thread_bank(unsigned warp) const;

  /// Before any access to a global region.
  void touch(Region& region) {
    if (region.launch != serial_) [[unlikely]] {
      touch_first(region);
    }
  }
  [[nodiscard]] const std::vector<Region*>& touched() const { return touched_; }
  /// That of a grid sync, which is not the program's. Null before the first cooperative launch.
  [[nodiscard]] const Region* workspace() const { return workspace_; }
  /// The arguments that the address of `op`, in the kernel's own code, may be derived from.
  const std::vector<std::uint64_t>& pointers_behind(const Op& op);
  /// Frees `region` when the launch ends.
  void free_later(Region& region);

  Program& program;
  AddressSpace& space;
  ReductionLog* const reductions;  ///< Null unless `is_share`.
  CaseState current_case;
  /// Grows with every store, atomic that changes memory, and warp that exits.
  std::uint64_t progress = 0;
  std::string output;

 private:
  struct ConstantBank {
    Pages bytes;
    std::uint64_t launch = 0;  ///< The one that it was last filled for.
  };

  [[nodiscard]] std::uint64_t value_of(const LaunchConstant& constant) const;
  void fill_thread_banks();
  void touch_first(Region& region);

  Launch launch_;
  std::uint64_t serial_ = 0;
  std::size_t earlier_output_ = 0;
  unsigned block_threads_ = 0;
  bool uses_vector_code_ = false;

  std::vector<Region*> touched_;
  std::vector<Region*> freed_;
  Region* workspace_ = nullptr;
  std::unordered_map<const Op*, std::vector<std::uint64_t>> pointers_;

  std::unordered_map<const Code*, ConstantBank> constant_banks_;
  std::uint64_t generation_ = 0;  ///< The program's, for which those banks were made.
  Pages thread_banks_;
  ptx::Extents thread_bank_extents_{};
  unsigned filled_thread_banks_ = 0;
};

}  // namespace wf::sim
