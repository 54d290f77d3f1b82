#include "simulator/engine/team.hpp"

#include <algorithm>
#include <thread>
#include <tuple>
#include <utility>

namespace wf::sim {
namespace {

using How = Touched::How;

/// Past this, one thread is asked whether the grid is too large to simulate at all.
constexpr std::uint64_t most_blocks = std::uint64_t{1} << 22;

std::uint64_t blocks_of(const Launch& launch) {
  return std::uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
}

std::uint64_t warps_of(const Launch& launch) {
  const std::uint32_t threads = launch.block[0] * launch.block[1] * launch.block[2];
  return blocks_of(launch) * ((threads + warp_size - 1) / warp_size);
}

/// Whether the instruction may wait for another block, or is one of an order that all blocks share.
bool meets_other_blocks(const Module& module, const ptx::Instruction& instruction) {
  const auto has = [&](std::string_view part) {
    return instruction.mnemonic.find(part) != std::string_view::npos;
  };
  const bool is_strong = instruction.opcode == "atom" || instruction.opcode == "red" ||
                         has(".volatile") || has(".relaxed") || has(".acquire") || has(".cv");
  const auto is_shared_state = [&](const ptx::Operand& operand) {
    if (operand.kind == ptx::Operand::Kind::special)
      return operand.name.starts_with("%clock") || operand.name.starts_with("%globaltimer");
    if (operand.kind != ptx::Operand::Kind::function) return false;
    const std::string_view name = module.syntax().functions[operand.index].name;
    return name == "vprintf" || name == "malloc" || name == "free";
  };
  return (is_strong && !has(".shared")) ||
         std::ranges::any_of(instruction.operands, is_shared_state);
}

}  // namespace

struct Team::Member {
  explicit Member(Program& program) : grid(program, space) {}

  void run(Launch launch) {
    launch.sample = blocks;
    launch.wants_footprint = true;
    findings.clear();
    executor.checks.begin_case();
    const bool has_ended_early = executor.run(launch).has_value();
    findings.deliver();
    const auto is_overflow = [](std::string_view note) {
      return note.starts_with(race_check_overflow);
    };
    const auto has_undefined = [](const Region* region) { return region->origins.size() != 0; };
    is_clean = !has_ended_early && !findings.fault() && !space.has_refused() &&
               std::ranges::all_of(findings.notes(), is_overflow) &&
               std::ranges::none_of(space.borrowed(), has_undefined);
  }

  AddressSpace space;
  Findings findings;
  Grid grid;
  Executor executor{grid, findings};
  std::vector<std::uint64_t> blocks;
  bool is_clean = false;
};

namespace {

/// Whether any member has written a byte that another has touched.
template <typename Members>
bool have_met(const Members& members) {
  std::vector<std::pair<Touched, std::size_t>> ranges;
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (const Touched& range : members[i]->executor.checks.footprint())
      ranges.emplace_back(range, i);
  }
  std::ranges::sort(ranges, {}, [](const auto& each) { return each.first.address; });
  std::vector<std::uint64_t> touched_up_to(members.size());
  std::vector<std::uint64_t> written_up_to(members.size());
  for (const auto& [range, member] : ranges) {
    if (range.how != How::read && range.how != How::written) return true;
    const auto& others = range.how == How::written ? touched_up_to : written_up_to;
    for (std::size_t other = 0; other < members.size(); ++other) {
      if (other != member && others[other] > range.address) return true;
    }
    const std::uint64_t end = range.address + range.bytes;
    touched_up_to[member] = std::max(touched_up_to[member], end);
    if (range.how == How::written) written_up_to[member] = std::max(written_up_to[member], end);
  }
  return false;
}

void merge(std::vector<Touched>& ranges) {
  std::ranges::sort(ranges, {},
                    [](const Touched& each) { return std::pair(each.how, each.address); });
  std::vector<Touched> merged;
  for (const Touched& range : ranges) {
    if (merged.empty() || merged.back().how != range.how ||
        merged.back().address + merged.back().bytes < range.address) {
      merged.push_back(range);
    }
    Touched& last = merged.back();
    last.bytes = std::max(last.bytes, range.address + range.bytes - last.address);
  }
  ranges = std::move(merged);
}

}  // namespace

Team::Team(Grid& grid, Findings& findings) : grid_(grid), findings_(findings) {}

Team::~Team() = default;

void Team::configure(const Settings& settings) {
  // A member stops at its first fault or note, whether or not that is suppressed.
  settings_ = {.checks = settings.checks, .threads = settings.threads};
  if (!settings.counters.empty() || settings.profile) settings_.threads = 1;
}

Team::Experience& Team::experience_of(Kernel& kernel) {
  if (std::exchange(generation_, grid_.program.generation()) != grid_.program.generation())
    experience_.clear();
  const auto [entry, is_new] = experience_.try_emplace(&kernel);
  Experience& experience = entry->second;
  if (!is_new) return experience;
  experience.needs_one_thread = kernel.has_compact_shared() || kernel.uses_clusters();
  for (const FunctionSource* function : kernel.functions()) {
    experience.steps_of_warp += function->body.instructions.size();
    for (const ptx::Instruction& instruction : function->body.instructions) {
      experience.needs_one_thread |= meets_other_blocks(*function->module, instruction);
    }
  }
  return experience;
}

void Team::learn(const Launch& launch, std::uint64_t steps) {
  if (settings_.threads > 1) experience_of(*launch.kernel).steps_of_warp = steps / warps_of(launch);
}

bool Team::suits(const Launch& launch) {
  const CaseState& current = grid_.current_case;
  if (settings_.threads < 2 || blocks_of(launch) < 2 || blocks_of(launch) > most_blocks ||
      launch.cooperative || !launch.sample.empty() || !launch.overlapped.empty() ||
      current.schedule.block_order || current.schedule.interleave || current.is_limited() ||
      grid_.program.patch()) {
    return false;
  }
  const Experience& experience = experience_of(*launch.kernel);
  return !experience.needs_one_thread &&
         experience.steps_of_warp * warps_of(launch) >= grid_.program.tuning.least_threaded_steps;
}

bool Team::run(const Launch& launch) {
  if (!suits(launch)) return false;
  try {
    // Decoding changes the kernel.
    launch.kernel->entry();
    for (FunctionSource* function : launch.kernel->functions()) launch.kernel->code(*function);
  } catch (const ptx::ParseError&) {
    return false;
  }

  const std::uint64_t blocks = blocks_of(launch);
  const std::size_t count = std::min<std::uint64_t>(settings_.threads, blocks);
  while (members_.size() < count) members_.push_back(std::make_unique<Member>(grid_.program));
  const std::span members = std::span(members_).first(count);
  for (const auto& member : members) {
    member->space.borrow_from(grid_.space);
    member->findings.configure(settings_);
    member->grid.current_case = grid_.current_case;
    member->blocks.clear();
  }
  // Neighbours mostly touch neighbouring bytes, and cost about the same.
  const std::uint64_t run_of_blocks = std::max<std::uint64_t>(blocks / (4 * count), 1);
  for (std::uint64_t block = 0; block < blocks; ++block) {
    members[block / run_of_blocks % count]->blocks.push_back(block);
  }
  {
    std::vector<std::jthread> threads;
    for (const auto& member : members.subspan(1))
      threads.emplace_back([&] { member->run(launch); });
    members.front()->run(launch);
  }

  const bool holds =
      std::ranges::all_of(members, [](const auto& each) { return each->is_clean; }) &&
      !have_met(members);
  if (holds) commit(members);
  for (const auto& member : members) member->space.end_borrowing();
  experience_of(*launch.kernel).needs_one_thread = !holds;
  return holds;
}

void Team::commit(std::span<const std::unique_ptr<Member>> members) {
  CaseState& current = grid_.current_case;
  const CaseState before = current;
  ++current.launches;
  footprint_.clear();
  for (const auto& member : members) {
    current.steps += member->grid.current_case.steps - before.steps;
    current.slept += member->grid.current_case.slept - before.slept;
    for (const std::string& note : member->findings.notes()) findings_.note(note);
    for (const Touched& range : member->executor.checks.footprint()) {
      footprint_.push_back(range);
      if (range.how != How::written) continue;
      const std::byte* stored = Memory(member->space).host_bytes(range.address, range.bytes);
      Memory(grid_.space).write(range.address, stored, range.bytes);
    }
  }
  merge(footprint_);
}

}  // namespace wf::sim
