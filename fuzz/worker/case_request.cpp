// The request "case": prepares one case and runs it. fuzz/protocol/case_request.hpp has its fields.
#include "fuzz/protocol/case_request.hpp"

#include "fuzz/worker/requests.hpp"

namespace wf {
namespace {

/// Choices count only while they give this very case.
bool regenerates(Worker& worker, PreparedCase& prepared, const Case& test) {
  return !test.choices.empty() &&
         !worker.prepare(prepared, [&] { prepared.generate(test.choices); }) &&
         prepared.test().same_work(test);
}

Json handle(Worker& worker, const Json& json) {
  CaseRequest request = case_request_from_json(json);
  PreparedCase& prepared = worker.prepared(request.variant);
  if (const auto* path = std::get_if<std::filesystem::path>(&request.source)) {
    request.source = read_case(*path);
  }
  Case* given = std::get_if<Case>(&request.source);
  if (given != nullptr && !(request.check_choices && regenerates(worker, prepared, *given))) {
    given->choices.clear();
  }

  CaseAnswer answer;
  auto ended = worker.prepare(prepared, [&] {
    if (given == nullptr) {
      return prepared.generate(std::get<Choices>(request.source), request.max_input_elements);
    }
    worker.state().input_elements = given->input_elements();
    prepared.load(std::move(*given), request.refit);
  });
  if (ended) return to_json(CaseAnswer{.outcome = std::move(*ended)});

  if (request.run) {
    answer.outcome = worker.run(prepared, true, request.patience.value_or(default_patience));
    answer.context_lost = answer.outcome.finding && worker.runner().context_lost();
  }
  answer.outcome.invalid = prepared.oracle().rejection().has_value();
  answer.choices = prepared.test().choices;
  answer.input_elements = prepared.test().input_elements();
  if (request.return_case) answer.test = prepared.test();
  return to_json(answer);
}

const bool registered = register_request("case", handle);

}  // namespace
}  // namespace wf
