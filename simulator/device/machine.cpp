#include "simulator/device/machine.hpp"

#include <set>
#include <utility>

#include "simulator/analysis/coverage.hpp"
#include "simulator/analysis/traffic.hpp"
#include "simulator/analysis/watched_byte.hpp"
#include "simulator/engine/team.hpp"
#include "simulator/instructions/compile/basic_block.hpp"
#include "simulator/instructions/decode/builder.hpp"

namespace wf::sim {

struct Machine::State {
  AddressSpace space;
  Memory memory{space};
  Program program{space, decode, compile_basic_block};
  Findings findings;
  TrafficCounter traffic{findings};
  WatchedByte watched_byte{findings};
  Grid grid{program};
  Executor executor{grid, findings};
  Team team{grid, findings};
  bool ran_on_team = false;
  std::optional<FaultKind> ended_by;
};

Machine::Machine() : state_(std::make_unique<State>()) {
  state_->executor.checks.add(state_->traffic);
  state_->executor.checks.add(state_->watched_byte);
}

Machine::~Machine() = default;

void Machine::configure(const Settings& settings) {
  state_->findings.configure(settings);
  state_->executor.configure(settings);
  state_->team.configure(settings);
  state_->traffic.is_on = settings.profile;
}

void Machine::tune(const Tuning& tuning) { state_->program.tuning = tuning; }

void Machine::begin_case(const Schedule& schedule) {
  state_->findings.clear();
  state_->executor.checks.begin_case();
  state_->watched_byte.watch(0);
  CaseState& current = state_->grid.current_case;
  current = {.number = current.number + 1, .schedule = schedule};
}

void Machine::limit_steps(std::uint64_t steps) { state_->grid.current_case.max_steps = steps; }

void Machine::limit_undefined_steps(std::uint64_t steps) {
  state_->grid.current_case.max_undefined_steps = steps;
}

std::uint64_t Machine::undefined_steps() const { return state_->grid.current_case.undefined_steps; }

bool Machine::is_over_limit() const { return state_->grid.current_case.is_over_limit; }

Memory& Machine::memory() { return state_->memory; }

Module& Machine::load(std::string_view text, bool counted) {
  return state_->program.load(text, counted);
}

void Machine::unload(Module& module) { state_->program.unload(module); }

const ptx::Module& Machine::syntax(const Module& module) { return module.syntax(); }

Kernel* Machine::kernel(Module& module, std::string_view name) { return module.kernel(name); }

const KernelInfo& Machine::info(const Kernel& kernel) { return kernel.info(); }

const Allocation* Machine::variable(const Module& module, std::string_view name) {
  const auto symbol = module.syntax().symbols.find(name);
  if (symbol == module.syntax().symbols.end() || symbol->second.is_function) return nullptr;
  return module.variable(symbol->second.index);
}

void Machine::reset_variables(Module& module) { module.reset_variables(); }

bool Machine::launch(const Launch& launch) {
  if (fault() && !state_->findings.keeps_going()) return false;
  state_->space.wipe();
  copy_arguments(state_->program, launch);
  const std::uint64_t before = steps();
  state_->ran_on_team = !state_->executor.traces() && state_->team.run(launch);
  state_->ended_by = state_->ran_on_team ? std::nullopt : state_->executor.run(launch);
  state_->team.learn(launch, steps() - before);
  state_->findings.deliver();
  return !fault();
}

std::optional<FaultKind> Machine::ended_by() const { return state_->ended_by; }

std::span<const Touched> Machine::footprint() const {
  return state_->ran_on_team ? state_->team.footprint() : state_->executor.checks.footprint();
}

bool Machine::ran_on_threads() const { return state_->ran_on_team; }

std::uint64_t Machine::compiled_blocks() const { return state_->executor.jit.compiled_blocks(); }

std::string Machine::take_output() { return std::exchange(state_->grid.output, {}); }

bool Machine::report(Fault fault) {
  const bool counts = state_->findings.report(std::move(fault));
  state_->findings.deliver();
  return counts;
}

void Machine::note(std::string text) { state_->findings.note(std::move(text)); }

const std::optional<Fault>& Machine::fault() const { return state_->findings.fault(); }

std::vector<std::string> Machine::notes() const { return state_->findings.notes(); }

std::vector<SpecialOrigin> Machine::special_origins() const {
  const CaseState& current = state_->grid.current_case;
  std::vector<SpecialOrigin> origins;
  if (current.first_nan) origins.push_back(*current.first_nan);
  if (current.first_inf) origins.push_back(*current.first_inf);
  return origins;
}

void Machine::trace_comparisons(std::function<void(const Comparison&)> tell) {
  state_->executor.on_comparison = std::move(tell);
}

std::uint64_t Machine::steps() const { return state_->executor.steps(); }

std::uint64_t Machine::launches() const { return state_->grid.current_case.launches; }

void Machine::watch(std::uint64_t address) { state_->watched_byte.watch(address); }

Place Machine::watched_store() const { return state_->watched_byte.last_store(); }

std::vector<std::string> Machine::unsupported() {
  std::set<std::string> found;
  for (Module* module : state_->program.modules()) {
    if (!module->is_counted()) continue;
    for (const ptx::Function& syntax : module->syntax().functions) {
      try {
        Kernel* kernel = module->kernel(syntax.name);
        if (kernel == nullptr) continue;
        for (FunctionSource* function : kernel->functions()) {
          const Code& code = kernel->code(*function);
          found.insert(code.unsupported.begin(), code.unsupported.end());
        }
      } catch (const ptx::ParseError& error) {
        found.insert(error.what());
      }
    }
  }
  return {found.begin(), found.end()};
}

std::vector<LineCoverage> Machine::line_coverage() { return sim::line_coverage(state_->program); }

std::vector<Traffic> Machine::traffic() const { return state_->traffic.traffic(); }

void Machine::patch(std::optional<Patch> patch) { state_->program.set_patch(std::move(patch)); }

bool Machine::reached(const Module& module, std::uint32_t function,
                      std::uint32_t instruction) const {
  const FunctionSource* source = module.parsed(function);
  return source != nullptr && source->entry_counts[source->block_of(instruction)].last_case ==
                                  state_->grid.current_case.number;
}

}  // namespace wf::sim
