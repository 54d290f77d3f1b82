#include "fuzz/supervisor/runs/mutation_search.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "fuzz/cases/draw/steering.hpp"
#include "fuzz/supervisor/runs/replay.hpp"

namespace wf {
namespace {

// Costs are in input elements and not in seconds, so that a slow machine tries fewer mutants and
// gives each the same chance.
constexpr std::int64_t cost_per_case = 200;
constexpr std::int64_t corpus_budget = 30000;
constexpr std::int64_t variations_budget = 50000;
constexpr int min_variations = 6;
constexpr std::size_t early_choices = 12;
/// A Triton kernel's copy for a long block repeats each instruction hundreds of times, and would
/// hold nearly all the mutants.
constexpr std::int64_t most_loader_elements = 1024;

std::pair<std::string, int> line_of(const sim::Mutant& mutant) {
  return {mutant.place.file, mutant.place.line};
}

}  // namespace

MutationSearch::MutationSearch(const Subject& subject,
                               const std::vector<std::filesystem::path>& corpus, std::uint64_t seed)
    : server_(*subject.server), random_(seed), mutants_(server_.ask(MutantsRequest{}).mutants) {
  std::vector<CaseRequest> requests;
  requests.reserve(corpus.size());
  for (const auto& path : corpus) requests.push_back(request_for(subject, path));
  if (mutants_.empty()) {
    for (CaseRequest& request : requests) request.max_input_elements = most_loader_elements;
    loaders_ = requests;
    load_kernels();
  }
  for (CaseRequest& request : requests) add_probe(std::move(request));
}

void MutationSearch::load_kernels() {
  for (const CaseRequest& request : loaders_) server_.ask(request);
  std::vector<sim::Mutant> loaded = server_.ask(MutantsRequest{}).mutants;
  if (mutants_.empty()) {
    mutants_ = std::move(loaded);
  } else if (loaded.size() != mutants_.size()) {
    throw std::runtime_error("the target compiles other kernels each time that it is started");
  }
}

CaseAnswer MutationSearch::ask(const CaseRequest& request) {
  if (compiles_on_call() && !server_.has_process()) load_kernels();
  return server_.ask(request);
}

/// Returns whether the case ran and passed on the sound kernel.
bool MutationSearch::add_probe(CaseRequest request) {
  request.mutant_count = mutants_.size();
  const CaseAnswer answer = ask(request);
  if (answer.outcome.totals.cases == 0 || !answer.outcome.passed()) return false;
  request.mutant_count = 0;
  request.check_choices = false;
  Probe& probe = probes_.emplace_back();
  probe.request = std::move(request);
  probe.choices = answer.choices;
  probe.extents = answer.extents;
  probe.cost = cost_per_case + answer.input_elements;
  for (const char bit : answer.reached) probe.reaches.push_back(bit == '1');
  return true;
}

Fate MutationSearch::run(CaseRequest request, std::size_t mutant, std::int64_t& budget) {
  request.mutant = mutant;
  const CaseAnswer answer = ask(request);
  cases_ += answer.outcome.totals.cases;
  budget -= cost_per_case + answer.input_elements;
  if (!answer.outcome.unjudged.empty()) return Fate::cannot_run;
  return answer.outcome.finding ? Fate::killed : Fate::survived;
}

void MutationSearch::credit(Probe& killer, std::size_t mutant) {
  ++killer.kills;
  ++killer.kills_by_line[line_of(mutants_[mutant])];
}

/// Those that reach it. First come the killers and the case files, by their promise for their cost.
std::vector<MutationSearch::Probe*> MutationSearch::probes_for(std::size_t mutant) {
  const auto line = line_of(mutants_[mutant]);
  std::vector<std::pair<double, Probe*>> ranked;
  for (Probe& probe : probes_) {
    if (!probe.reaches[mutant]) continue;
    const auto here = probe.kills_by_line.find(line);
    const int promise = (probe.is_file() ? 1 : 0) + probe.kills +
                        (here == probe.kills_by_line.end() ? 0 : 20 * here->second);
    ranked.emplace_back(promise / static_cast<double>(probe.cost), &probe);
  }
  std::ranges::shuffle(ranked, random_);
  std::ranges::sort(ranked, std::greater{}, [](const auto& each) { return each.first; });
  std::vector<Probe*> probes(ranked.size());
  std::ranges::transform(ranked, probes.begin(), [](const auto& each) { return each.second; });
  return probes;
}

/// The first choice, the size class, stays. Half of the changes go to those that give the shapes.
Choices MutationSearch::variation(const Probe& probe) {
  Choices choices = probe.choices;
  for (std::size_t n = 1 + random_() % 6; n > 0; --n) {
    const std::size_t end = std::min(choices.size(), n % 2 == 1 ? 2 * early_choices : SIZE_MAX);
    choices[1 + random_() % (end - 1)] = random_();
  }
  return choices;
}

/// A case that is likely to call the same copies of Triton kernels: it has other values, and
/// extents that lie under the same power of two, and are multiples of 16 or 1 only if they were.
Choices MutationSearch::neighbour(const Probe& probe) {
  Choices choices = probe.choices;
  const std::size_t first = Steer::length_in(choices) + 2 * early_choices;
  for (std::size_t i = first; i < choices.size(); ++i) {
    if (random_() % 3 == 0) choices[i] = random_();
  }
  for (std::size_t draw = 0; draw < probe.extents.size(); ++draw) {
    const std::int64_t extent = probe.extents[draw];
    // A count of rows is often no argument of the kernel's, and then 1 has no copy of its own.
    if (extent < 0 || (extent < 2 && random_() % 2 == 0)) continue;
    const std::int64_t top = std::max<std::int64_t>(std::bit_ceil<std::uint64_t>(extent), 64);
    const std::int64_t step = extent > 0 && extent % 16 == 0 ? 16 : 1;
    const std::int64_t steps = (top == 64 ? top - 1 : top / 2) / step;
    const std::int64_t below = random_() % 3 == 0 ? 1 : random_() % steps;
    const std::int64_t other = top - below * step;
    if ((other % 16 == 0) == (step == 16) && (extent > 8 || random_() % 2 == 0))
      choices = Steer{.draw = static_cast<std::uint8_t>(draw), .bits = other}.added_to(choices);
  }
  return choices;
}

/// A template gives a line a copy for each dtype or mode, which generators draw early. So this is
/// what killed in one copy, with some of the early choices of a case that reaches another.
Choices MutationSearch::crossing(const Probe& killer, const Probe& probe) {
  Choices choices = killer.choices;
  const std::size_t end = std::min({early_choices, choices.size(), probe.choices.size()});
  for (std::size_t i = 1; i < end; ++i) {
    if (random_() % 2 == 0) choices[i] = probe.choices[i];
  }
  return choices;
}

Fate MutationSearch::try_variations(std::size_t mutant, std::vector<Probe*> probes) {
  std::erase_if(probes, [](const Probe* probe) { return !probe->can_vary(); });
  std::vector<Probe*> killers;
  for (Probe& probe : probes_) {
    if (probe.can_vary() && probe.kills_by_line.contains(line_of(mutants_[mutant]))) {
      killers.push_back(&probe);
    }
  }
  // The cheaper of two, so that big cases do not take the whole budget.
  const auto pick = [&](const std::vector<Probe*>& among) -> const Probe& {
    const Probe* const one = among[random_() % among.size()];
    const Probe* const other = among[random_() % among.size()];
    return one->cost < other->cost ? *one : *other;
  };

  std::int64_t budget = variations_budget;
  for (int tried = 0; !probes.empty() && (budget > 0 || tried < min_variations); ++tried) {
    const bool crosses = !compiles_on_call() && !killers.empty() && tried % 3 == 0;
    const Probe& parent = pick(crosses ? killers : probes);
    CaseRequest request = parent.request;
    if (compiles_on_call()) {
      request.source = neighbour(parent);
      request.max_input_elements = 32 * parent.cost;
    } else {
      request.source = crosses ? crossing(parent, pick(probes)) : variation(parent);
      request.max_input_elements = 4 * parent.cost;
    }
    const Fate fate = run(request, mutant, budget);
    if (fate == Fate::survived) continue;
    if (fate == Fate::cannot_run) return fate;
    // It may have met a bug that the kernel had all along.
    if (add_probe(request)) {
      credit(probes_.back(), mutant);
      return Fate::killed;
    }
  }
  return Fate::survived;
}

Fate MutationSearch::try_mutant(std::size_t mutant) {
  const std::vector<Probe*> probes = probes_for(mutant);
  if (probes.empty()) return Fate::unreached;
  std::int64_t budget = corpus_budget;
  for (Probe* const probe : probes) {
    const bool is_proven = probe->is_file() || probe->kills > 0;
    if (!is_proven && budget <= 0) break;
    std::int64_t unlimited = 0;
    const Fate fate = run(probe->request, mutant, is_proven ? unlimited : budget);
    if (fate == Fate::killed) credit(*probe, mutant);
    if (fate != Fate::survived) return fate;
  }
  return try_variations(mutant, probes);
}

}  // namespace wf
