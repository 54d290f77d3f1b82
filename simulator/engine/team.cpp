#include "simulator/engine/team.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>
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
/// An atomic says so when it runs.
bool meets_other_blocks(const Module& module, const ptx::Instruction& instruction) {
  const auto has = [&](std::string_view part) {
    return instruction.mnemonic.find(part) != std::string_view::npos;
  };
  const bool is_strong =
      (instruction.opcode == "ld" || instruction.opcode == "st") &&
      (has(".volatile") || has(".relaxed") || has(".acquire") || has(".release") || has(".cv"));
  const auto is_shared_state = [&](const ptx::Operand& operand) {
    if (operand.kind == ptx::Operand::Kind::special)
      return operand.name.starts_with("%clock") || operand.name.starts_with("%globaltimer");
    if (operand.kind != ptx::Operand::Kind::function) return false;
    const std::string_view name = module.syntax().functions[operand.index].name;
    return name == "vprintf" || name == "malloc" || name == "free";
  };
  return (is_strong && !has(".shared")) || has("clusterlaunchcontrol") ||
         std::ranges::any_of(instruction.operands, is_shared_state);
}

/// Those of a footprint that were touched in one way. They are sorted and disjoint.
std::span<const Touched> ranges_of(std::span<const Touched> footprint, How how) {
  return std::ranges::equal_range(footprint, how, {}, &Touched::how);
}

bool overlap(std::span<const Touched> some, std::span<const Touched> others) {
  auto other = others.begin();
  for (const Touched& range : some) {
    while (other != others.end() && other->address + other->bytes <= range.address) ++other;
    if (other != others.end() && other->address < range.address + range.bytes) return true;
  }
  return false;
}

/// Adds one footprint to another.
void merge(std::vector<Touched>& ranges, std::span<const Touched> more) {
  std::vector<Touched> all;
  const auto order = [](const Touched& each) { return std::pair(each.how, each.address); };
  std::ranges::merge(ranges, more, std::back_inserter(all), {}, order, order);
  ranges.clear();
  for (const Touched& range : all) {
    if (ranges.empty() || ranges.back().how != range.how ||
        ranges.back().address + ranges.back().bytes < range.address) {
      ranges.push_back(range);
    }
    Touched& last = ranges.back();
    last.bytes = std::max(last.bytes, range.address + range.bytes - last.address);
  }
}

}  // namespace

/// The blocks go round the members in runs. Neighbours mostly touch neighbouring bytes, and cost
/// about the same.
struct Team::Deal {
  Deal(const Launch& launch, std::size_t members)
      : blocks(blocks_of(launch)),
        members(members),
        run_length(std::max<std::uint64_t>(blocks / cluster_size(launch) / (4 * members), 1) *
                   cluster_size(launch)) {}

  /// Calls `visit` with each run's member and blocks, in their order.
  template <typename Visit>
  void for_each_run(Visit visit) const {
    for (std::uint64_t run = 0; run * run_length < blocks; ++run)
      visit(run % members,
            std::views::iota(run * run_length, std::min(blocks, (run + 1) * run_length)));
  }

  std::uint64_t blocks;
  std::size_t members;
  std::uint64_t run_length;
};

struct Team::Member {
  explicit Member(Program& program) : grid(program, space, &reductions) {}

  void run(Launch launch) {
    launch.sample = blocks;
    launch.wants_footprint = true;
    findings.clear();
    reductions.clear();
    executor.checks.begin_case();
    const std::uint64_t sweeps = executor.sweeps();
    const bool has_ended_early = executor.run(launch).has_value();
    findings.deliver();
    const auto is_overflow = [](std::string_view note) {
      return note.starts_with(race_check_overflow);
    };
    const auto has_undefined = [](const Region* region) { return region->origins.size() != 0; };
    // Blocks that took turns would have done so with other neighbours.
    const bool keeps_order = reductions.empty() || executor.sweeps() == sweeps;
    is_clean = !has_ended_early && !findings.fault() && !space.has_refused() && keeps_order &&
               std::ranges::all_of(findings.notes(), is_overflow) &&
               std::ranges::none_of(space.borrowed(), has_undefined);
  }

  [[nodiscard]] std::span<const Touched> touched(How how) const {
    return ranges_of(executor.checks.footprint(), how);
  }

  /// Whether what it has changed could have mattered to `other`, which may be this one.
  [[nodiscard]] bool meets(const Member& other) const {
    return std::ranges::any_of(std::array{How::read, How::written}, [&](How how) {
      return overlap(touched(How::atomic), other.touched(how)) ||
             (&other != this && overlap(touched(How::written), other.touched(how)));
    });
  }

  void copy_stores_to(const AddressSpace& target) const {
    for (const Touched& range : touched(How::written)) {
      const Region& from = *space.find(range.address);
      const std::uint64_t offset = range.address - from.address;
      std::memcpy(target.find(range.address)->data + offset, from.data + offset, range.bytes);
    }
  }

  AddressSpace space;
  ReductionLog reductions;
  Findings findings;
  Grid grid;
  Executor executor{grid, findings};
  std::vector<std::uint64_t> blocks;
  bool is_clean = false;
};

Team::Team(Grid& grid, Findings& findings) : grid_(grid), findings_(findings) {}

Team::~Team() = default;

void Team::configure(const Settings& settings) {
  // A member stops at its first fault or note, whether or not that is suppressed.
  settings_ = {.checks = settings.checks, .threads = settings.threads};
  if (!settings.counters.empty() || settings.profile) settings_.threads = 1;
  grid_.space.threads.resize(settings_.threads);
}

Team::Experience& Team::experience_of(Kernel& kernel) {
  if (std::exchange(generation_, grid_.program.generation()) != grid_.program.generation())
    experience_.clear();
  const auto [entry, is_new] = experience_.try_emplace(&kernel);
  Experience& experience = entry->second;
  if (!is_new) return experience;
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
  if (settings_.threads < 2 || blocks_of(launch) == cluster_size(launch) ||
      blocks_of(launch) > most_blocks || launch.cooperative || !launch.sample.empty() ||
      !launch.overlapped.empty() || current.schedule.block_order || current.schedule.interleave ||
      current.is_limited() || grid_.program.patch()) {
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

  const std::uint64_t clusters = blocks_of(launch) / cluster_size(launch);
  const std::size_t count = std::min<std::uint64_t>(settings_.threads, clusters);
  while (members_.size() < count) members_.push_back(std::make_unique<Member>(grid_.program));
  const Members members = std::span(members_).first(count);
  for (const auto& member : members) {
    member->space.borrow_from(grid_.space);
    member->findings.configure(settings_);
    member->grid.current_case = grid_.current_case;
    member->blocks.clear();
  }
  const Deal deal(launch, count);
  deal.for_each_run([&](std::size_t member, auto blocks) {
    std::ranges::copy(blocks, std::back_inserter(members[member]->blocks));
  });

  const bool holds = run_shares(members, launch, deal);
  experience_of(*launch.kernel).needs_one_thread = !holds;
  if (holds) account_for(members);
  return holds;
}

bool Team::run_shares(Members members, const Launch& launch, const Deal& deal) {
  ThreadPool& threads = grid_.space.threads;
  const auto count = static_cast<unsigned>(members.size());
  threads.run(count, [&](unsigned index) { members[index]->run(launch); });
  std::atomic<bool> holds = true;
  threads.run(count, [&](unsigned index) {
    const auto is_met = [&](const auto& other) { return members[index]->meets(*other); };
    if (!members[index]->is_clean || std::ranges::any_of(members, is_met)) holds = false;
  });
  threads.run(count, [&](unsigned index) {
    if (holds) {
      members[index]->copy_stores_to(grid_.space);
      std::vector<std::size_t> applied(count);
      std::vector<std::uint64_t> dealt(count);  // A share numbers its blocks from 0.
      deal.for_each_run([&](std::size_t member, auto blocks) {
        dealt[member] += blocks.size();
        applied[member] = members[member]->reductions.apply(applied[member], dealt[member],
                                                            grid_.space, {index, count});
      });
    }
    members[index]->space.end_borrowing();
  });
  return holds;
}

void Team::account_for(Members members) {
  CaseState& current = grid_.current_case;
  const CaseState before = current;
  ++current.launches;
  footprint_.clear();
  for (const auto& member : members) {
    current.steps += member->grid.current_case.steps - before.steps;
    current.undefined_steps += member->grid.current_case.undefined_steps - before.undefined_steps;
    current.slept += member->grid.current_case.slept - before.slept;
    for (const std::string& note : member->findings.notes()) findings_.note(note);
    merge(footprint_, member->executor.checks.footprint());
  }
  for (const Touched& range : footprint_) {
    if (range.how != How::read) Memory(grid_.space).define(range.address, range.bytes);
  }
}

}  // namespace wf::sim
