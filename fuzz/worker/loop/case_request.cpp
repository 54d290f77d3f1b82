// Prepares one case and runs it, after any earlier cases.
#include "fuzz/protocol/case_request.hpp"

#include "fuzz/worker/loop/requests.hpp"

namespace wf {
namespace {

void read_if_file(CaseSource& source) {
  if (const auto* path = std::get_if<std::filesystem::path>(&source)) source = read_case(*path);
}

/// The request's earlier cases, its case's own, and then its case. None is a path.
std::vector<CaseSource> sequence_of(const CaseRequest& request) {
  std::vector<CaseSource> sequence;
  const auto add = [&](CaseSource source) {
    read_if_file(source);
    if (Case* test = std::get_if<Case>(&source)) {
      for (Case& each : std::exchange(test->earlier, {})) sequence.emplace_back(std::move(each));
    }
    sequence.push_back(std::move(source));
  };
  for (const CaseSource& source : request.earlier) add(source);
  add(request.source);
  return sequence;
}

/// Choices count only while they give this very case.
bool regenerates(Worker& worker, PreparedCase& prepared, const Case& test) {
  return !test.choices.empty() && !worker.generate(prepared, test.choices) &&
         prepared.test().same_work(test);
}

/// Returns the outcome if that ends the case.
std::optional<Outcome> prepare(Worker& worker, PreparedCase& prepared, CaseSource& source,
                               const CaseRequest& request) {
  Case* given = std::get_if<Case>(&source);
  if (given == nullptr)
    return worker.generate(prepared, std::get<Choices>(source), request.max_input_elements);
  if (!(request.check_choices && regenerates(worker, prepared, *given))) {
    given->choices.clear();
  }
  // It runs as it did when it was fuzzed, without the checks for slips in a written case.
  if (!given->choices.empty() && !given->expect) return std::nullopt;
  return worker.prepare(prepared, [&] {
    worker.state().input_elements = given->input_elements();
    prepared.load(std::move(*given), request.refit);
  });
}

std::string reached_mutants(Worker& worker, std::size_t count) {
  std::string reached(count, '0');
  for (std::size_t i = 0; i < count; ++i) {
    if (worker.simulator("mutate a kernel").reached(i)) reached[i] = '1';
  }
  return reached;
}

CaseAnswer handle(Worker& worker, const CaseRequest& request) {
  std::vector<CaseSource> sequence = sequence_of(request);
  const bool isolated = request.isolation == Isolation::always ||
                        (request.isolation == Isolation::as_needed && sequence.size() > 1);
  if (request.run && isolated && worker.has_run()) return {.needs_fresh_process = true};
  const Case* given = std::get_if<Case>(&sequence.back());
  if (request.run && !request.mutant && given != nullptr && worker.has_run_elsewhere(*given))
    return {.needs_fresh_process = true};
  worker.lines_at_death = request.lines_at_death;
  if (request.run) worker.use_mutant(request.mutant);

  PreparedCase& prepared = worker.prepared(request.variant);
  prepared.steering.drawn.clear();
  prepared.steering.keeps_drawn = request.mutant_count != 0;
  const std::string note = given == nullptr ? "" : given->note;
  CaseAnswer answer;
  std::vector<Case> earlier;
  for (CaseSource& source : sequence) {
    const bool is_last = &source == &sequence.back();
    const CaseRequest for_earlier{.check_choices = request.check_choices};
    auto ended = prepare(worker, prepared, source, is_last ? request : for_earlier);
    if (ended) return {.outcome = std::move(*ended)};
    if (request.run && answer.outcome.passed()) {
      answer.outcome = worker.run(prepared, is_last, request.patience.value_or(default_patience));
      if (answer.outcome.finding && !is_last) {
        answer.outcome.finding->message +=
            "\nin earlier case " + std::to_string(&source - sequence.data() + 1);
      }
    }
    if (request.return_case && !is_last) earlier.push_back(prepared.test());
  }

  answer.context_lost = answer.outcome.finding && worker.runner().context_lost();
  answer.outcome.invalid = prepared.oracle().rejection().has_value();
  answer.choices = prepared.test().choices;
  answer.input_elements = prepared.test().input_elements();
  answer.reached = reached_mutants(worker, request.mutant_count);
  for (const auto& [kind, values] : prepared.steering.drawn)
    answer.extents.push_back(kind == Steering::Drawn::Kind::extent ? values.front() : -1);
  if (request.return_case) {
    answer.test = prepared.test();
    answer.test->note = note;
    answer.test->earlier = std::move(earlier);
  }
  return answer;
}

const bool registered = register_request(handle);

}  // namespace
}  // namespace wf
