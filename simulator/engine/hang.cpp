#include "simulator/engine/hang.hpp"

#include <fmt/core.h>

#include <cstring>

#include "simulator/engine/cluster.hpp"
#include "simulator/engine/executor.hpp"
#include "simulator/memory/digest.hpp"

namespace wf::sim {
namespace {

constexpr std::uint64_t steps_per_byte = 64;
constexpr std::uint64_t steps_between_looks = std::uint64_t{1} << 18;
/// The longest cycle, in iterations, that a probe finds.
constexpr unsigned probe_tries = 32;
/// A loop that polls changing values lets others run this often.
constexpr std::uint32_t polls_per_turn = 4096;

std::uint64_t digest_of(std::uint64_t digest, const Region& region) {
  // Reading a large region would cost more than waiting for the budget.
  constexpr std::uint64_t largest = std::uint64_t{1} << 20;
  if (region.dirty.size() > largest) return mix(digest, region.stored_bytes);
  for (std::uint64_t offset = region.dirty.begin; offset < region.dirty.end; offset += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, region.data + offset, std::min<std::uint64_t>(8, region.dirty.end - offset));
    digest = mix(digest, word);
  }
  return digest;
}

std::uint64_t digest_of_registers(const CallFrame& frame, LaneMask lanes) {
  const Code& code = *frame.code;
  const auto* narrow = frame.registers.data<std::uint32_t>();
  const auto* wide = reinterpret_cast<const std::uint64_t*>(narrow + code.narrow_bytes / 4);
  std::uint64_t digest = lanes;
  for (const unsigned lane : EachLane{lanes}) {
    for (std::size_t i = lane; i < code.lasting_narrow * warp_size; i += warp_size) {
      digest = mix(digest, narrow[i]);
    }
    for (std::size_t i = lane; i < code.lasting_wide * warp_size; i += warp_size) {
      digest = mix(digest, wide[i]);
    }
  }
  return digest;
}

std::uint64_t digest_of_first_lane(const Warp& warp) {
  return digest_of_registers(*warp.frame, warp.active & -warp.active);
}

std::uint64_t digest_of(std::uint64_t digest, const Path& path) {
  digest = mix(mix(digest, reinterpret_cast<std::uintptr_t>(path.next)), unsigned(path.wait));
  for (const CallFrame* frame = path.frame; frame != nullptr; frame = frame->caller) {
    digest = mix(digest, digest_of_registers(*frame, path.lanes));
    digest = mix(digest, reinterpret_cast<std::uintptr_t>(frame->call));
    if (!frame->code->locals.empty()) digest = digest_of(digest, frame->locals);
  }
  return digest;
}

std::uint64_t touched_bytes(const Region& region) {
  constexpr std::uint64_t small = std::uint64_t{1} << 20;
  if (region.size <= small) return region.size;
  return resident_bytes(region.data, region.size);
}

[[noreturn]] void stop(const Warp& warp, Fault fault) {
  fault.message += describe_failed_waits(warp);
  warp.checks->findings.stop(std::move(fault));
}

}  // namespace

void HangCheck::begin_launch() {
  idle_steps_ = 0;
  probe_.warp = nullptr;
}

void HangCheck::count_poll(Warp& warp, std::uint64_t digest, bool is_global) {
  ++polls_;
  LoopWatch& watch = warp.watch;
  watch.has_polled = true;
  watch.polls_global |= is_global;
  watch.polled += digest;
  watch.next_look = 0;
}

bool HangCheck::is_spinning(Warp& warp, const Op& jump) {
  LoopWatch& watch = warp.watch;
  if (warp.steps >= watch.next_probe) {
    check_budget(warp, jump);
    watch.next_probe =
        warp.steps + std::max(std::min(warp.steps, steps_between_looks), warp.steps / 8);
    watch.probed_jump = &jump;
    probe_ = {&warp, probe_tries, digest_of_first_lane(warp),
              digest_of_registers(*warp.frame, warp.active)};
  } else if (probe_.warp == &warp && watch.probed_jump == &jump) {
    continue_probe(warp, jump);
  }
  // A probe lapses when the warp has left the loop.
  constexpr unsigned most_other_jumps = 256;
  watch.other_jumps = watch.probed_jump == &jump ? 0 : watch.other_jumps + 1;
  if (watch.other_jumps > most_other_jumps) watch.probed_jump = nullptr;
  const bool is_probed = probe_.warp == &warp && watch.probed_jump != nullptr;
  watch.next_look = is_probed ? 0 : watch.next_probe;

  if (!std::exchange(watch.has_polled, false)) return false;
  const std::uint64_t polled = std::exchange(watch.polled, 0);
  const bool saw_the_same = std::exchange(watch.polled_before, polled) == polled;
  if (!saw_the_same && ++watch.polling_iterations % polls_per_turn != 0) return false;
  watch.last_spin = &jump;
  return true;
}

void HangCheck::continue_probe(Warp& warp, const Op& jump) {
  if (digest_of_first_lane(warp) != probe_.first_lane ||
      digest_of_registers(*warp.frame, warp.active) != probe_.registers) {
    if (--probe_.tries_left == 0) probe_ = {};
    return;
  }
  probe_.tries_left = probe_tries;
  // A loop that polls is stuck only if everyone else has had a turn and changed nothing.
  if (probe_.has_state && polls_ != probe_.polls && executor_.sweeps() < probe_.sweeps + 2) return;
  const std::uint64_t state = digest_of(digest_of_launch(), {&jump, warp.frame, warp.active});
  if (!probe_.has_state) {
    probe_ = {&warp, probe_tries, probe_.first_lane, probe_.registers, true,
              state, polls_,      executor_.sweeps()};
    return;
  }
  if (state == probe_.state && (polls_ == probe_.polls || !executor_.choices.are_random())) {
    stop(warp, warp.fault(FaultKind::hang, jump, first_lane(warp.active),
                          polls_ == probe_.polls
                              ? "a loop never ends: its iterations change nothing"
                              : "a loop waits for a value that no running thread writes"));
  }
  probe_ = {};
}

std::uint64_t HangCheck::digest_of_launch() const {
  std::uint64_t digest = mix(executor_.started_blocks(), executor_.grid.current_case.clock_reads);
  for (const Region* region : executor_.grid.touched()) digest = digest_of(digest, *region);
  for (const Block* block : executor_.resident_blocks()) {
    for (unsigned i = 0; i < block->shared_count; ++i) digest = digest_of(digest, block->shared[i]);
    for (const Warp& warp : block->warps()) {
      for (const Path& path : warp.paths()) digest = digest_of(digest, path);
    }
  }
  return digest;
}

std::uint64_t HangCheck::budget() const {
  std::uint64_t bytes = 0;
  for (const Region* region : executor_.grid.touched()) bytes += touched_bytes(*region);
  return executor_.grid.program.tuning.step_budget + steps_per_byte * bytes;
}

void HangCheck::check_budget(Warp& warp, const Op& jump) {
  // A case with a limit of its own is given up at that, however long one warp takes.
  if (executor_.grid.current_case.is_limited()) return executor_.check_limit();
  if (warp.steps <= executor_.grid.program.tuning.step_budget || warp.steps <= budget()) return;
  stop(warp,
       warp.fault(FaultKind::hang, jump, first_lane(warp.active),
                  fmt::format("the warp is still looping after {} instructions", warp.steps)));
}

void HangCheck::count_call(Warp& warp, const Op& call) {
  if (warp.steps < warp.watch.next_call_check) return;
  warp.watch.next_call_check = warp.steps + warp.steps / 8;
  check_budget(warp, call);
}

void HangCheck::count_spin(Warp& warp, std::uint64_t steps) {
  // Switching warps takes about as long as this many instructions.
  constexpr std::uint64_t switch_steps = 16;
  if (std::exchange(progress_seen_, executor_.grid.progress) != executor_.grid.progress)
    idle_steps_ = 0;
  idle_steps_ += std::min(steps, polls_per_turn * std::uint64_t{8}) + switch_steps;
  if (idle_steps_ <= executor_.grid.program.tuning.step_budget) return;
  const Path* path = warp.paths().data();
  while (path->wait != Wait::nothing) ++path;
  stop(warp, OpContext(warp, *path->frame, *warp.watch.last_spin)
                 .fault(FaultKind::hang, first_lane(path->lanes),
                        "a loop keeps waiting, and no running thread writes anything"));
}

}  // namespace wf::sim
