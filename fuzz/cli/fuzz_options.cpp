#include "fuzz/cli/fuzz_options.hpp"

#include <random>

#include "fuzz/cli/output.hpp"

namespace wf::cli {

FuzzOptions fuzz_options(const Arguments& arguments) {
  constexpr std::int64_t max_jobs = 1024;
  const std::int64_t jobs = arguments.integer("jobs", 1).value_or(1);
  if (jobs > max_jobs) throw UsageError("--jobs takes at most 1024");
  FuzzOptions options{.seconds = arguments.seconds("time"),
                      .runs = arguments.integer("runs", 1),
                      .seed = static_cast<std::uint32_t>(
                          arguments.integer("seed").value_or(std::random_device{}() % 1000000)),
                      .jobs = static_cast<int>(jobs),
                      .findings = arguments.text("findings").value_or("findings"),
                      .keep_going = arguments.has("keep-going"),
                      .libfuzzer_flags = arguments.passed_on};
  if (arguments.has("no-shrink")) options.shrink_seconds = 0;
  return options;
}

std::filesystem::path corpus_folder(const Arguments& arguments, const Subject& subject) {
  return std::filesystem::path(arguments.text("corpus").value_or(".warpfuzz/corpus")) /
         subject.name();
}

Report fuzz_showing_progress(const Subject& subject, FuzzOptions options) {
  ProgressLine line;
  options.progress = [&](const Report& report) { line.show(report); };
  return fuzz(subject, options);
}

}  // namespace wf::cli
