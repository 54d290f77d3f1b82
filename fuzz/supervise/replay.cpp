#include "fuzz/supervise/replay.hpp"

#include <algorithm>

#include "fuzz/supervise/case_paths.hpp"
#include "fuzz/supervise/clock.hpp"

namespace wf {

std::vector<std::filesystem::path> corpus_cases(const Subject& subject,
                                                const std::filesystem::path& corpus) {
  std::vector<std::filesystem::path> paths;
  if (is_directory(subject.regressions)) paths = cases_below(subject.regressions);
  if (is_directory(corpus) && (paths.empty() || !equivalent(corpus, subject.regressions))) {
    std::ranges::move(cases_below(corpus), std::back_inserter(paths));
  }
  return paths;
}

CaseRequest request_for(const Subject& subject, const std::filesystem::path& path) {
  CaseRequest request{.source = path, .variant = subject.variant, .check_choices = true};
  if (!is_case_file(path)) request.source = read_artifact(path);
  return request;
}

Replayed replay(const Subject& subject, const std::filesystem::path& path) {
  Replayed replayed;
  Report& report = replayed.report;
  const auto add = [&](std::vector<std::string>& to, const std::string& text) {
    const std::string prefix = path.string() + ": ";
    if (!text.empty()) to.push_back(text.starts_with(prefix) ? text : prefix + text);
  };
  const Stopwatch clock;
  try {
    CaseRequest request = request_for(subject, path);
    CaseAnswer answer = subject.server->ask(request);
    Outcome& outcome = answer.outcome;
    report.totals = outcome.totals;
    report.notes = outcome.notes;
    add(report.errors, outcome.error);
    add(report.unjudged, outcome.unjudged);
    // Choices that give no case are no loss, but a case that was written down must run.
    add(is_case_file(path) ? report.unjudged : report.notes, outcome.discarded);
    replayed.choices = answer.choices;
    if (outcome.finding) {
      request.run = false;
      request.return_case = true;
      replayed.failure = {std::move(*outcome.finding), subject.server->ask(request).test.value()};
      attach_case(subject, *replayed.failure, path);
    }
  } catch (const std::exception& error) {
    add(report.errors, error.what());
  }
  report.seconds = clock.seconds();
  return replayed;
}

}  // namespace wf
