#include "fuzz/protocol/totals.hpp"

#include <algorithm>

namespace wf {
namespace {

void add(Tally& to, const Tally& other) {
  to.elements += other.elements;
  to.loose += other.loose;
  to.unjudged += other.unjudged;
}

Json tally_to_json(const Tally& tally) {
  return Json::object(
      {{"elements", tally.elements}, {"loose", tally.loose}, {"unjudged", tally.unjudged}});
}

Tally tally_from_json(const Json& json) {
  return {json.at("elements").integer(), json.at("loose").integer(), json.at("unjudged").integer()};
}

}  // namespace

Totals& Totals::operator+=(const Totals& other) {
  cases += other.cases;
  input_elements += other.input_elements;
  add(outputs, other.outputs);
  add(gradients, other.gradients);
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] += other.edges[i];
  return *this;
}

Json to_json(const Totals& totals) {
  Json edges = Json::object();
  for (std::size_t i = 0; i < edge_names.size(); ++i) edges.set(edge_names[i], totals.edges[i]);
  const double mean =
      static_cast<double>(totals.input_elements) / std::max<double>(totals.cases, 1);
  return Json::object({{"cases", totals.cases},
                       {"mean_elements", mean},
                       {"input_elements", totals.input_elements},
                       {"outputs", tally_to_json(totals.outputs)},
                       {"gradients", tally_to_json(totals.gradients)},
                       {"edges", std::move(edges)}});
}

Totals totals_from_json(const Json& json) {
  Totals totals{json.at("cases").integer(), json.at("input_elements").integer(),
                tally_from_json(json.at("outputs")), tally_from_json(json.at("gradients"))};
  for (std::size_t i = 0; i < edge_names.size(); ++i) {
    if (const Json* count = json.at("edges").find(edge_names[i]))
      totals.edges[i] = count->integer();
  }
  return totals;
}

}  // namespace wf
