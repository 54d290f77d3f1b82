// `warpfuzz traffic`: how well a case's kernels use memory, counted on the simulator.
#include <fmt/core.h>

#include "fuzz/cli/fuzz_options.hpp"
#include "fuzz/cli/output.hpp"
#include "fuzz/cli/subjects.hpp"
#include "fuzz/finding/unjudged.hpp"
#include "fuzz/supervise/replay.hpp"

namespace wf::cli {
namespace {

constexpr std::size_t max_name_width = 60;

std::string ratio(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? "-"
                    : fmt::format("{:.2f}", static_cast<double>(part) / static_cast<double>(whole));
}

std::string as_text(const std::string& path, const Json& passes) {
  std::vector<std::vector<std::string>> rows{
      {path, "launches", "moved bytes", "per requested", "per tensor byte", "shared", "conflicts"}};
  for (const Json& pass : passes.items()) {
    const std::int64_t tensor_bytes = pass.at("tensor_bytes").integer();
    const auto add_row = [&](const std::string& title, const Json::Array& kernels) {
      const auto total = [&](std::string_view key) {
        std::int64_t sum = 0;
        for (const Json& kernel : kernels) sum += kernel.at(key).integer();
        return sum;
      };
      const std::int64_t moved = total("moved_bytes");
      rows.push_back({title.substr(0, max_name_width), std::to_string(total("launches")),
                      std::to_string(moved), ratio(moved, total("requested_bytes")),
                      ratio(moved, tensor_bytes), std::to_string(total("shared_accesses")),
                      std::to_string(total("bank_conflicts"))});
    };
    add_row(pass.at("pass").text(), pass.at("kernels").items());
    for (const Json& kernel : pass.at("kernels").items())
      add_row("  " + kernel.at("kernel").text(), {kernel});
  }
  return table(rows);
}

Exit traffic(const Arguments& arguments) {
  if (arguments.operands.empty()) throw UsageError("traffic needs a case file or an artifact");
  if (arguments.text("device") == "gpu") throw Unjudged("only the simulator counts memory traffic");
  Subjects subjects(arguments, {"--wf-profile"});
  Report all;
  Json::Array cases;
  for (const std::string& path : arguments.operands) {
    // The counts of a kernel that is wrong mean nothing, so the case is judged first.
    const Subject subject = subjects.for_case(path);
    Replayed replayed = replay(subject, path);
    if (replayed.failure) replayed.report.findings.push_back(replayed.failure->finding);
    if (replayed.report.totals.cases == 0 && status_of(replayed.report) == Exit::clean) {
      replayed.report.unjudged.push_back(path + ": no case ran");
    }
    print_incidents(replayed.report, arguments);
    all += replayed.report;
    if (status_of(replayed.report) != Exit::clean) continue;

    Json answer =
        subject.server->ask(Json::object({{"op", "traffic"}, {"variant", subject.variant}}));
    if (!arguments.json()) fmt::print("{}\n", as_text(path, answer.at("passes")));
    cases.push_back(answer.set("case", path).set("target", subject.name()));
  }
  if (arguments.json()) fmt::print("{}", to_json(all).set("traffic", std::move(cases)).pretty());
  return status_of(all);
}

const bool registered = register_verb({
    .name = "traffic",
    .operands = "PATH...",
    .summary = "count the memory sectors and bank conflicts of each kernel that a case runs",
    .options = {target_option, variant_option},
    .run = traffic,
});

}  // namespace
}  // namespace wf::cli
