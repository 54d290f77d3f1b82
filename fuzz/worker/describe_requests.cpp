// Requests about the program: "describe", "unsupported" and "lines".
#include "fuzz/harness/registry.hpp"
#include "fuzz/protocol/line_coverage.hpp"
#include "fuzz/worker/requests.hpp"

namespace wf {
namespace {

Json describe(Worker& worker, const Json& /*request*/) {
  const auto variant_to_json = [](const Variant* variant) {
    return Json::object(
        {{"name", variant->name},
         {"known_bug", variant->known_bug ? name_of(*variant->known_bug) : Json{}}});
  };
  return Json::object({{"protocol", protocol_version},
                       {"target", worker.target().name},
                       {"backward", find_variant(worker.target(), "").backward != nullptr},
                       {"variants", Json::array(variants_of(worker.target()), variant_to_json)}});
}

/// Opens the device, so it also says whether there is one.
Json unsupported(Worker& worker, const Json& /*request*/) {
  sim::Simulator* simulator = worker.runner().simulator();
  return Json::object(
      {{"unsupported",
        simulator == nullptr ? Json::Array{} : Json::array(simulator->unsupported())}});
}

Json lines(Worker& worker, const Json& /*request*/) {
  return Json::object({{"lines", to_json(LineCoverage::of(worker.runner().simulator()))}});
}

const bool registered = register_request("describe", describe) &&
                        register_request("unsupported", unsupported) &&
                        register_request("lines", lines);

}  // namespace
}  // namespace wf
