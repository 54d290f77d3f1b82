// `warpfuzz sanitize`: runs an ordinary CUDA program on the simulator, with every check on.
#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "fuzz/cli/compile.hpp"
#include "fuzz/cli/verb.hpp"
#include "fuzz/finding/fault.hpp"
#include "fuzz/finding/finding_json.hpp"
#include "fuzz/finding/unjudged.hpp"
#include "fuzz/io/files.hpp"
#include "fuzz/supervise/clock.hpp"
#include "fuzz/supervise/host_crash.hpp"
#include "fuzz/supervise/process.hpp"
#include "warpfuzz/fault_names.hpp"

namespace wf::cli {
namespace {

namespace fs = std::filesystem;

struct Outcome {
  bool launched = false;
  std::vector<std::string> notes;
  std::vector<Finding> findings;
  std::vector<std::string> unjudged;
  double seconds = 0;
};

/// The format is described in simulator/runtime/standalone.hpp.
Outcome read_report(const fs::path& path) {
  std::istringstream report(read_file(path));
  const auto field = [&] {
    std::string text;
    std::getline(report, text, '\0');
    return text;
  };
  const auto place = [&] { return sim::Place{field(), std::stoi(field())}; };

  Outcome outcome;
  for (std::string record = field(); !record.empty(); record = field()) {
    if (record == "launched") outcome.launched = true;
    if (record == "note") outcome.notes.push_back(field());
    if (record == "usage") throw UsageError(field());
    if (record != "fault") continue;
    const sim::Fault fault{sim::fault_named(field()), field(), place(), place()};
    if (fault.kind == sim::FaultKind::unsupported) {
      const auto& [file, line] = fault.place;
      outcome.unjudged.push_back(fault.message +
                                 (line > 0 ? fmt::format(" ({}:{})", file, line) : ""));
    } else {
      outcome.findings.push_back(to_finding(fault));
    }
  }
  return outcome;
}

/// The user's own options come later, and so win, but for where the report goes.
std::string sanitizer_options(const char* variable, const fs::path& folder) {
  const char* users = std::getenv(variable);
  return fmt::format(
      "detect_leaks=0:handle_abort=1:handle_sigill=1:handle_sigtrap=1:print_stacktrace=1:"
      "allocator_may_return_null=1:{}:color=never:log_path=\"{}/log\"",
      users ? users : "", folder.string());
}

Outcome run_program(const fs::path& program, const Arguments& arguments) {
  const TemporaryFolder logs;
  const TemporaryFolder scratch;
  const fs::path report = scratch.path() / "report";
  write_file(report, "");
  Command command{
      .words = arguments.passed_on,
      .environment = {{"WARPFUZZ_REPORT", report},
                      {"WARPFUZZ_SIMULATE", arguments.text("simulate").value_or("")},
                      {"WARPFUZZ_SUPPRESS",
                       fmt::to_string(fmt::join(arguments.texts("suppress"), ";"))},
                      {"ASAN_OPTIONS", sanitizer_options("ASAN_OPTIONS", logs.path())},
                      {"UBSAN_OPTIONS", sanitizer_options("UBSAN_OPTIONS", logs.path())}},
      .quiet_stdout = arguments.json()};
  command.words.insert(command.words.begin(), program);

  const Stopwatch clock;
  const ExitStatus status = Process(command).wait();
  Outcome outcome = read_report(report);
  outcome.seconds = clock.seconds();

  if (!status.ok() && outcome.findings.empty() && outcome.unjudged.empty()) {
    std::string log;
    for (const auto& file : fs::directory_iterator(logs.path())) log += read_file(file);
    // The shadow bytes that follow the summary help nobody who reads this.
    fmt::print(stderr, "{}", log.substr(0, log.find("\nSUMMARY: ")));
    outcome.findings.push_back(host_crash(log, status));
  }
  if (status.ok() && !outcome.launched) outcome.notes.emplace_back("no kernel was launched");
  return outcome;
}

void print_json(const Outcome& outcome) {
  const auto finding = [](const Finding& each) { return to_json(each); };
  fmt::print("{}", Json::object({{"cases", 1},
                                 {"seconds", outcome.seconds},
                                 {"findings", Json::array(outcome.findings, finding)},
                                 {"notes", Json::array(outcome.notes)},
                                 {"errors", Json::Array{}},
                                 {"unjudged", Json::array(outcome.unjudged)}})
                       .pretty());
}

void print_text(const Outcome& outcome) {
  for (const std::string& note : outcome.notes) fmt::print("note: {}\n", note);
  for (const std::string& why : outcome.unjudged)
    fmt::print("unsupported, so not judged: {}\n", why);
  for (const Finding& finding : outcome.findings) fmt::print("{}", to_text(finding));
  if (outcome.findings.empty() && outcome.unjudged.empty()) {
    fmt::print("nothing found on the simulator, in {:.2f} s\n", outcome.seconds);
  }
}

Exit sanitize(const Arguments& arguments) {
  if (arguments.operands.empty()) throw UsageError("sanitize needs a .cu file");
  if (arguments.text("device") == "gpu") {
    throw Unjudged("sanitize's checks are the simulator's, so it cannot use a GPU");
  }
  for (const std::string& text : arguments.texts("suppress")) sim::parse_suppression(text);

  const fs::path program = compile({ProgramKind::ordinary,
                                    {arguments.operands.begin(), arguments.operands.end()},
                                    arguments.nvcc_flags});
  const Outcome outcome = run_program(program, arguments);
  arguments.json() ? print_json(outcome) : print_text(outcome);
  if (!outcome.findings.empty()) return Exit::finding;
  return outcome.unjudged.empty() ? Exit::clean : Exit::unjudged;
}

const bool registered = register_verb({
    .name = "sanitize",
    .operands = "FILE.cu... [-- ARGUMENTS]",
    .summary = "run an ordinary CUDA program on the simulator with every check on",
    .run = sanitize,
    .passes_on = true,
});

}  // namespace
}  // namespace wf::cli
