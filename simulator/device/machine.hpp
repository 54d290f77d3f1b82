// The simulated device: modules, memory and launches. The CUDA runtime API is built on this.
//
// Work is done when it is asked for. Nothing here knows of streams, CUDA errors or launch limits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/checks/touched.hpp"
#include "simulator/engine/launch.hpp"
#include "simulator/memory/memory.hpp"
#include "simulator/ptx/module.hpp"
#include "warpfuzz/simulator.hpp"

namespace wf::sim {

class Machine {
 public:
  Machine();
  ~Machine();

  /// Uses all of `settings` but `device`.
  void configure(const Settings& settings);
  /// Call it before the first launch.
  void tune(const Tuning& tuning);
  /// Clears the fault, notes, special origins, steps, the watched byte and what was `reached`.
  void begin_case(const Schedule& schedule);
  void begin_case(std::uint64_t schedule_seed) { begin_case(Schedule{.seed = schedule_seed}); }
  /// As `Simulator::limit_case`.
  void limit_steps(std::uint64_t steps);
  void limit_undefined_steps(std::uint64_t steps);
  [[nodiscard]] std::uint64_t undefined_steps() const;
  [[nodiscard]] bool is_over_limit() const;

  Memory& memory();

  // Modules.

  /// Parses `text`, which must outlive the module, and allocates its variables. Throws
  /// ptx::ParseError. A module that is not `counted` is left out of `line_coverage` and
  /// `unsupported`.
  Module& load(std::string_view text, bool counted = true);
  void unload(Module& module);
  static const ptx::Module& syntax(const Module& module);
  /// Null if there is none. Parses the kernel and its callees, so it throws ptx::ParseError.
  Kernel* kernel(Module& module, std::string_view name);
  static const KernelInfo& info(const Kernel& kernel);
  /// A __device__, __constant__ or __managed__ variable, or null.
  static const Allocation* variable(const Module& module, std::string_view name);
  /// Gives the module's variables their initial values again, as after cudaDeviceReset.
  void reset_variables(Module& module);

  // Running.

  /// Runs the whole grid, unless there is a fault already and `Settings::keep_going` is off.
  /// Returns whether there is still none. Under `keep_going`, it then gives its new faults to
  /// `on_fault`.
  bool launch(const Launch& launch);
  /// The kind of fault that ended the last launch early, even if it was suppressed or known. Under
  /// `keep_going` that is only what a GPU's context does not survive either, or `unsupported`.
  [[nodiscard]] std::optional<FaultKind> ended_by() const;
  /// Exactly what the last launch touched. For each `how`, the ranges are sorted and disjoint.
  [[nodiscard]] std::span<const Touched> footprint() const;
  /// Whether more than one thread ran it.
  [[nodiscard]] bool ran_on_threads() const;
  /// How many basic blocks launches on one thread have compiled.
  [[nodiscard]] std::uint64_t compiled_blocks() const;
  /// What device code printed since the last call.
  std::string take_output();

  // Findings. The members without a comment are those of `Simulator`.

  /// Records `fault` unless it is suppressed or another came first. Returns false if suppressed.
  /// Under `keep_going`, one that is new goes to `on_fault`.
  bool report(Fault fault);
  /// Keeps a note, once.
  void note(std::string text);
  [[nodiscard]] const std::optional<Fault>& fault() const;
  [[nodiscard]] std::vector<std::string> notes() const;
  [[nodiscard]] std::vector<SpecialOrigin> special_origins() const;
  void trace_comparisons(std::function<void(const Comparison&)> tell);
  [[nodiscard]] std::uint64_t steps() const;
  /// Since `begin_case`.
  [[nodiscard]] std::uint64_t launches() const;
  void watch(std::uint64_t address);
  [[nodiscard]] Place watched_store() const;
  std::vector<std::string> unsupported();
  std::vector<LineCoverage> line_coverage();
  [[nodiscard]] std::vector<Traffic> traffic() const;

  // Mutation.

  /// Applies `patch` in place of the one before, or none.
  void patch(std::optional<Patch> patch);
  /// Whether the instruction, or what replaced it, ran since `begin_case`.
  [[nodiscard]] bool reached(const Module& module, std::uint32_t function,
                             std::uint32_t instruction) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wf::sim
