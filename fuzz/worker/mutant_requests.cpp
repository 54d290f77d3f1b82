// Requests for mutation testing: "mutants", "apply_mutant" and "reached_mutants".
#include "fuzz/finding/unjudged.hpp"
#include "fuzz/worker/requests.hpp"

namespace wf {
namespace {

sim::Simulator& simulator_of(Worker& worker) {
  sim::Simulator* simulator = worker.runner().simulator();
  if (simulator == nullptr) throw Unjudged("only the simulator can mutate a kernel");
  return *simulator;
}

Json mutants(Worker& worker, const Json& /*request*/) {
  const auto mutant_to_json = [](const sim::Mutant& mutant) {
    return Json::Array{mutant.place.file, mutant.place.line, mutant.change,
                       mutant.kernel,     mutant.ptx_line,   mutant.in_math_library};
  };
  return Json::object({{"mutants", Json::array(simulator_of(worker).mutants(), mutant_to_json)}});
}

/// Without an index, restores the kernel.
Json apply_mutant(Worker& worker, const Json& request) {
  const Json* index = request.find("index");
  simulator_of(worker).apply_mutant(index ? std::optional<std::size_t>(index->integer())
                                          : std::nullopt);
  return Json::object();
}

/// For the last case: a 1 or a 0 for each of the first `count` mutants.
Json reached_mutants(Worker& worker, const Json& request) {
  const sim::Simulator& simulator = simulator_of(worker);
  std::string reached(request.at("count").integer(), '0');
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (simulator.reached(i)) reached[i] = '1';
  }
  return Json::object({{"reached", reached}});
}

const bool registered = register_request("mutants", mutants) &&
                        register_request("apply_mutant", apply_mutant) &&
                        register_request("reached_mutants", reached_mutants);

}  // namespace
}  // namespace wf
