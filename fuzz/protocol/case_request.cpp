#include "fuzz/protocol/case_request.hpp"

#include "fuzz/case/case_file.hpp"

namespace wf {

Json to_json(const CaseRequest& request) {
  Json json = Json::object({{"op", "case"},
                            {"variant", request.variant},
                            {"run", request.run},
                            {"return_case", request.return_case},
                            {"check_choices", request.check_choices},
                            {"refit", request.refit},
                            {"max_input_elements", request.max_input_elements}});
  if (request.patience) json.set("patience", *request.patience);
  if (const auto* choices = std::get_if<Choices>(&request.source)) {
    json.set("choices", choices_to_json(*choices));
  } else if (const auto* test = std::get_if<Case>(&request.source)) {
    json.set("case", to_json(*test));
  } else {
    // As bytes, since a file's name need not be UTF-8.
    const std::string path = std::get<std::filesystem::path>(request.source);
    json.set("path", choices_to_json({path.begin(), path.end()}));
  }
  return json;
}

CaseRequest case_request_from_json(const Json& json) {
  CaseRequest request{.variant = json.at("variant").text(),
                      .run = json.at("run").flag(),
                      .return_case = json.at("return_case").flag(),
                      .check_choices = json.at("check_choices").flag(),
                      .refit = json.at("refit").flag(),
                      .max_input_elements = json.at("max_input_elements").integer()};
  if (const Json* patience = json.find("patience")) request.patience = patience->real();
  if (const Json* choices = json.find("choices")) {
    request.source = choices_from_json(*choices);
  } else if (const Json* test = json.find("case")) {
    request.source = case_from_json(*test);
  } else {
    const Choices bytes = choices_from_json(json.at("path"));
    request.source = std::filesystem::path(std::string(bytes.begin(), bytes.end()));
  }
  return request;
}

Json to_json(const CaseAnswer& answer) {
  return Json::object({{"outcome", to_json(answer.outcome)},
                       {"choices", choices_to_json(answer.choices)},
                       {"input_elements", answer.input_elements},
                       {"case", answer.test ? to_json(*answer.test) : Json{}},
                       {"context_lost", answer.context_lost}});
}

CaseAnswer case_answer_from_json(const Json& json) {
  CaseAnswer answer{.outcome = outcome_from_json(json.at("outcome")),
                    .choices = choices_from_json(json.at("choices")),
                    .input_elements = json.at("input_elements").integer(),
                    .context_lost = json.at("context_lost").flag()};
  if (const Json* test = json.find("case")) answer.test = case_from_json(*test);
  return answer;
}

}  // namespace wf
