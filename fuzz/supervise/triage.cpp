#include "fuzz/supervise/triage.hpp"

#include <fmt/core.h>

#include "fuzz/case/case_file.hpp"
#include "fuzz/case/case_text.hpp"
#include "fuzz/io/files.hpp"
#include "fuzz/shrink/shrink_case.hpp"
#include "fuzz/shrink/shrink_choices.hpp"
#include "fuzz/supervise/clock.hpp"

namespace wf {
namespace {

/// While a hang is shrunk, it is believed sooner. The result is run again with the usual patience.
constexpr double hasty_patience = 0.25;

}  // namespace

void attach_case(const Subject& subject, Failure& failure, const std::filesystem::path& path) {
  Finding& finding = failure.finding;
  finding.case_text = to_text(failure.test);
  finding.case_path = path;
  std::vector<std::string> words = subject.replay_words;
  words.insert(words.begin() + 2, finding.case_path.starts_with('-') ? "./" / path : path);
  finding.replay = shell_command(words);
}

void save(const Subject& subject, Failure& failure, const std::filesystem::path& folder) {
  const std::string text = to_json(failure.test).pretty();
  const auto path = folder / subject.name() /
                    fmt::format("{}-{:.8}.json", name_of(failure.finding.kind), digest(text));
  failure.finding.case_text = to_text(failure.test);
  write_file(path, text);
  attach_case(subject, failure, path);
}

Failure shrink(const Subject& subject, const Failure& failure, double seconds) {
  // Its expectations are for this very case.
  if (failure.finding.kind == Kind::expect_mismatch) return failure;
  Server& server = *subject.server;
  const Stopwatch clock;
  const auto out_of_time = [&] { return interrupted() || clock.seconds() > seconds; };
  const bool invalid =
      server.ask({.source = failure.test, .variant = subject.variant, .run = false})
          .outcome.invalid;
  const auto same = [&](const CaseAnswer& answer) {
    const auto& finding = answer.outcome.finding;
    return finding && finding->signature() == failure.finding.signature() &&
           answer.outcome.invalid == invalid;
  };

  CaseRequest request{.variant = subject.variant};
  if (failure.finding.kind == Kind::hang) request.patience = hasty_patience;
  if (failure.test.choices.empty()) {
    request.return_case = request.refit = true;
    const auto attempt = [&](const Case& candidate) {
      request.source = candidate;
      CaseAnswer answer = server.ask(request);
      return same(answer) ? std::move(answer.test) : std::nullopt;
    };
    request.source = shrink_case(failure.test, attempt, out_of_time);
  } else {
    const auto attempt = [&](const Choices& candidate, std::int64_t max_input_elements) {
      request.source = candidate;
      request.max_input_elements = max_input_elements;
      const CaseAnswer answer = server.ask(request);
      return same(answer) ? std::optional<FailingChoices>({answer.input_elements, answer.choices})
                          : std::nullopt;
    };
    const FailingChoices start{failure.test.input_elements(), failure.test.choices};
    request.source = shrink_choices(start, attempt, out_of_time).choices;
  }

  CaseAnswer answer = server.ask(
      {.source = std::move(request.source), .variant = subject.variant, .return_case = true});
  if (!same(answer) || !answer.test) return failure;
  Failure smaller{std::move(*answer.outcome.finding), std::move(*answer.test)};
  smaller.test.note = failure.test.note;
  smaller.finding.seconds_to_find = failure.finding.seconds_to_find;
  smaller.finding.cases_to_find = failure.finding.cases_to_find;
  smaller.finding.duplicates = failure.finding.duplicates;
  return smaller;
}

void confirm_on_gpu(const Subject& subject, Failure& failure) {
  const auto gpu = failure.finding.kind == Kind::expect_mismatch ? nullptr : subject.gpu();
  if (gpu == nullptr) return;
  const Outcome outcome = gpu->ask({.source = failure.test, .variant = subject.variant}).outcome;
  if (outcome.finding || (outcome.totals.cases > 0 && outcome.unjudged.empty())) {
    failure.finding.reproduced_on_gpu = outcome.finding.has_value();
  }
}

}  // namespace wf
