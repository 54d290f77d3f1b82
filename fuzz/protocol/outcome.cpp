#include "fuzz/protocol/outcome.hpp"

#include "fuzz/finding/fault.hpp"
#include "fuzz/finding/finding_json.hpp"

namespace wf {

Outcome Outcome::of(const sim::Fault& fault) {
  if (fault.kind == sim::FaultKind::unsupported) return {.unjudged = fault.message};
  return {.finding = to_finding(fault)};
}

Json to_json(const Outcome& outcome) {
  return Json::object({{"finding", outcome.finding ? to_json(*outcome.finding) : Json{}},
                       {"unjudged", outcome.unjudged},
                       {"error", outcome.error},
                       {"discarded", outcome.discarded},
                       {"invalid", outcome.invalid},
                       {"totals", to_json(outcome.totals)},
                       {"notes", Json::array(outcome.notes)}});
}

Outcome outcome_from_json(const Json& json) {
  Outcome outcome{.unjudged = json.at("unjudged").text(),
                  .error = json.at("error").text(),
                  .discarded = json.at("discarded").text(),
                  .invalid = json.at("invalid").flag(),
                  .totals = totals_from_json(json.at("totals"))};
  if (const Json* finding = json.find("finding")) outcome.finding = finding_from_json(*finding);
  for (const Json& note : json.at("notes").items()) outcome.notes.push_back(note.text());
  return outcome;
}

}  // namespace wf
