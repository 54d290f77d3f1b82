// What the simulator offers beyond the CUDA runtime API. The harness sees nothing else of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuzz/schedule.hpp"

namespace wf::sim {

/// A line of the user's source, found through inlining. `line` is 0 where none is known.
struct Place {
  std::string file;
  int line = 0;
};

/// One call in a stack.
struct Frame {
  enum class Side : std::uint8_t { device, host, python };

  Place place;
  std::string function;  ///< Empty where it is not known.
  Side side = Side::device;
};

enum class FaultKind : std::uint8_t {
  out_of_bounds,
  misaligned,
  uninitialized,
  race,
  sync,
  stream,
  invalid_launch,
  device_assert,
  hang,
  unsupported,  ///< An instruction or call that is not modelled: says nothing about the kernel.
};

struct Fault {
  FaultKind kind = FaultKind::unsupported;
  /// Complete in itself: what happened, the kernel, thread and block, the buffer and offset.
  /// Further lines give the other side of a race or the origin of an undefined value.
  std::string message;
  Place place;
  Place other;         ///< The other side of a race, or the second of two barriers.
  std::string kernel;  ///< Its name as its author wrote it. Empty for a fault of a runtime call.
  /// Innermost first: the device's frames, inlined ones and libraries' too, then the host's from
  /// the call that launched the kernel outwards.
  std::vector<Frame> stack;
  std::uint64_t buffer = 0;         ///< The start of the allocation that it concerns, or 0.
  std::vector<Frame> allocated_at;  ///< The host's stack when `buffer` was allocated.
};

/// Silences faults of one kind whose `place`, `other` or any device frame is in a file whose path
/// ends with `file`. An empty `file` matches every file and a `line` of 0 every line.
struct Suppression {
  FaultKind kind = FaultKind::race;
  Place place;
  std::string kernel;  ///< A glob that the kernel's name must match too, unless it is empty.
};

struct Settings {
  /// When false, only what stops a real GPU is a fault: an address outside every allocation, a
  /// misaligned access, an invalid launch, a trap and a hang.
  bool checks = true;
  /// Makes a fault of each note of a broken rule.
  bool strict = false;
  /// Lets a launch go on after a fault where it can, and later launches run. `on_fault` is then
  /// told of each distinct fault once.
  bool keep_going = false;
  /// Find the instruction that first makes a NaN or an inf from finite operands.
  bool trace_specials = false;
  /// Count executions by source line for `line_coverage`, and memory traffic for `traffic`.
  bool profile = false;
  /// Coverage counters for the fuzzer, which clears them. The size is 0 or a power of two.
  std::span<std::uint8_t> counters;
  /// The device to present, such as "a100" or "h100,sms=4". Empty selects the default.
  std::string device;
  std::vector<Suppression> suppressions;
  /// Told of each case's fault before the runtime call that met it returns, since a launcher may
  /// exit on the error. It must make no runtime call.
  std::function<void(const Fault&)> on_fault;
  /// A large launch whose blocks do not meet may run on this many threads, with the values and
  /// findings of one. It then counts for no `line_coverage`. With `counters`, `profile` or
  /// `trace_specials` there is always one.
  unsigned threads = 1;
};

enum class ByteState : std::uint8_t {
  defined,
  unwritten,  ///< Nothing was stored here since the allocation or `forget`.
  undefined,  ///< Stored, but copied or computed from unwritten memory.
};

/// The first NaN or inf that a case made, as in "0 / 0".
struct SpecialOrigin {
  bool is_nan = false;
  std::string operation;
  std::string thread;  ///< As in "block 0, thread 3".
  Place place;
};

/// A number that code has compared with a constant of its own. Either type of number is exact.
struct Comparison {
  std::uintptr_t site = 0;  ///< Stands for the instruction.
  long double value = 0;
  long double constant = 0;
  bool is_real = false;
};

struct LineCoverage {
  Place place;
  std::uint64_t hits = 0;
};

/// Memory traffic of one kernel, summed over its launches.
struct Traffic {
  std::string kernel;
  std::uint64_t launches = 0;
  std::uint64_t requested_bytes = 0;  ///< Global bytes that lanes loaded or stored.
  std::uint64_t sectors = 0;          ///< 32-byte sectors moved, counted per warp instruction.
  std::uint64_t shared_accesses = 0;
  std::uint64_t bank_conflicts = 0;  ///< Extra passes that those accesses needed.
};

/// One small change to one decoded instruction.
struct Mutant {
  std::string change;  ///< As in "setp.lt -> setp.le" or "barrier dropped".
  std::string kernel;
  Place place;
  int ptx_line = 0;              ///< In the PTX of the kernel's file.
  bool in_math_library = false;  ///< In an inlined exp, log or pow, which the user did not write.
};

/// What ran of a case under `Simulator::sample_case`.
struct Sample {
  struct Range {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
  };

  /// A line for each kernel of which blocks were left out, as in "40 of 9437184 blocks of add".
  std::vector<std::string> launches;
  std::vector<Range> stored;  ///< By kernels, with plain stores.
};

/// The process's one simulated device.
///
/// Modules that were compiled as uncounted (the known bugs) feed `Settings::counters` like any
/// other, and are left out of `line_coverage`, `mutants` and `unsupported`.
class Simulator {
 public:
  /// Throws std::invalid_argument for an unknown device.
  virtual void configure(const Settings& settings) = 0;

  /// Clears the fault, the notes and every CUDA error, sticky ones too, and orders all earlier work
  /// before all later work. Allocations, streams and variables stay. What follows is a function of
  /// `schedule` and the calls made.
  virtual void begin_case(const Schedule& schedule) = 0;
  void begin_case(std::uint64_t schedule_seed) { begin_case(Schedule{.seed = schedule_seed}); }

  /// Until the next `begin_case`: a launch that takes `steps()` past `steps` ends as `unsupported`,
  /// and an allocation of more than `bytes` fails.
  virtual void limit_case(std::uint64_t steps, std::size_t bytes) = 0;
  /// The same for instructions on undefined values alone, which take tens of times as long.
  virtual void limit_undefined_steps(std::uint64_t steps) = 0;
  [[nodiscard]] virtual bool is_over_limit() const = 0;
  /// Until the next `begin_case`, a launch of many blocks runs only some: the first, the last, some
  /// between, and those about where an offset into `elements` crosses a power of two. What the
  /// others might have written counts as unwritten. Other work on that scale is `unsupported`.
  virtual void sample_case(std::uint64_t elements) = 0;
  [[nodiscard]] virtual const Sample& sample() const = 0;

  /// A name for each model, in a fixed order. It is empty unless that one would run the same PTX as
  /// the default.
  virtual std::vector<std::string> devices() = 0;

  /// The first fault since `begin_case`. Unless `Settings::keep_going`, a fault ends its launch,
  /// and later launches do nothing.
  [[nodiscard]] virtual const std::optional<Fault>& fault() const = 0;
  /// Harmless oddities since `begin_case`, such as several threads storing one value.
  [[nodiscard]] virtual std::vector<std::string> notes() const = 0;
  /// The first NaN and the first inf made since `begin_case`, under `Settings::trace_specials`.
  [[nodiscard]] virtual std::vector<SpecialOrigin> special_origins() const = 0;
  /// Until it is given null, `tell` gets what setp, min and max compare with an immediate: for each
  /// warp, a value on each side of it. That takes several times as long.
  virtual void trace_comparisons(std::function<void(const Comparison&)> tell) = 0;
  /// Warp instructions executed since `begin_case`: a cost that does not depend on the clock. One
  /// on undefined values counts many times.
  [[nodiscard]] virtual std::uint64_t steps() const = 0;

  /// Names, for reports, the allocation that starts at `allocation`.
  virtual void name(const void* allocation, std::string_view name) = 0;
  /// Fills device bytes with `period`, over and over. Only the pages that are touched cost
  /// anything.
  virtual void repeat(void* device, std::size_t bytes, std::span<const std::byte> period) = 0;
  /// Makes device bytes count as unwritten. Their values stay.
  virtual void forget(const void* device, std::size_t bytes) = 0;
  /// Copies device bytes to the host, unseen by any check.
  virtual void read(const void* device, std::span<std::byte> bytes) const = 0;
  /// The state of each byte from `device` on. Returns whether all are defined.
  virtual bool byte_states(const void* device, std::span<ByteState> states) const = 0;
  /// A count that grows whenever the host or a kernel stores to the allocation that holds `device`.
  [[nodiscard]] virtual std::uint64_t stored_bytes(const void* device) const = 0;
  /// An `uninitialized` fault that explains the undefined byte at `device`.
  [[nodiscard]] virtual Fault explain_undefined(const void* device) const = 0;
  /// Watches one byte until the next `begin_case`, for `watched_store`.
  virtual void watch(const void* device) = 0;
  /// The line of the last device store or atomic to the watched byte.
  [[nodiscard]] virtual Place watched_store() const = 0;

  /// Decodes every kernel and lists the distinct instructions that cannot be run.
  virtual std::vector<std::string> unsupported() = 0;
  /// Every line that has device code, with its executions since the process began. Without
  /// `Settings::profile` a line that ran has at least one hit.
  virtual std::vector<LineCoverage> line_coverage() = 0;
  [[nodiscard]] virtual std::vector<Traffic> traffic() const = 0;

  /// All mutants, in an order that is fixed for one program.
  virtual std::vector<Mutant> mutants() = 0;
  /// Applies one of `mutants()` in place of the one before, or none.
  virtual void apply_mutant(std::optional<std::size_t> index) = 0;
  /// Whether the mutant's instruction ran since `begin_case`, applied or not.
  [[nodiscard]] virtual bool reached(std::size_t mutant) const = 0;

 protected:
  ~Simulator() = default;
};

}  // namespace wf::sim

/// Weak, so its address is null in a program that is linked with the real CUDA runtime.
extern "C" [[gnu::weak, gnu::visibility("default")]] wf::sim::Simulator* warpfuzz_simulator();
