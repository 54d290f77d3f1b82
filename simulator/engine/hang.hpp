// The `hang` check, which also tells the scheduler when a warp is waiting for others.
#pragma once

#include <cstdint>

namespace wf::sim {

class Executor;
struct Op;
struct Warp;

/// What the check remembers of one warp.
struct LoopWatch {
  static constexpr std::uint64_t first_probe = std::uint64_t{1} << 15;

  /// The check wants to see the next jump back once the warp has run this many steps.
  std::uint64_t next_look = first_probe;

  // A poll is a volatile or atomic read, or a sleep.
  bool has_polled = false;
  bool polls_global = false;
  std::uint32_t polling_iterations = 0;
  std::uint64_t polled = 0;  ///< A digest of this iteration's addresses and values.
  std::uint64_t polled_before = 0;
  const Op* last_spin = nullptr;

  // Now and then, a probe looks for a state that repeats.
  std::uint64_t next_probe = first_probe;
  std::uint64_t next_call_check = first_probe;
  const Op* probed_jump = nullptr;
  unsigned other_jumps = 0;
};

class HangCheck {
 public:
  explicit HangCheck(Executor& executor) : executor_(executor) {}

  void begin_launch();
  /// Digests are added up, so a warp may give that of each lane or their sum.
  void count_poll(Warp& warp, std::uint64_t digest, bool is_global);
  /// At a jump back. Faults if the warp hangs, and says whether it should let others run.
  bool is_spinning(Warp& warp, const Op& jump);
  /// Recursion needs no loop to run for ever.
  void count_call(Warp& warp, const Op& call);
  /// After a turn of `steps` that ended in a spin.
  void count_spin(Warp& warp, std::uint64_t steps);

 private:
  struct Probe {
    const Warp* warp = nullptr;
    unsigned tries_left = 0;
    std::uint64_t first_lane = 0;  ///< Its registers mostly show at once that a loop goes on.
    std::uint64_t registers = 0;
    bool has_state = false;
    std::uint64_t state = 0;
    std::uint64_t polls = 0;
    std::uint64_t sweeps = 0;
  };

  void check_budget(Warp& warp, const Op& jump);
  [[nodiscard]] std::uint64_t budget() const;
  void continue_probe(Warp& warp, const Op& jump);
  [[nodiscard]] std::uint64_t digest_of_launch() const;

  Executor& executor_;
  std::uint64_t polls_ = 0;
  std::uint64_t progress_seen_ = 0;
  std::uint64_t idle_steps_ = 0;
  Probe probe_;
};

}  // namespace wf::sim
