// `warpfuzz export`: writes a case in forms that need no warpfuzz.
#include <fmt/format.h>

#include <algorithm>

#include "core/giants.hpp"
#include "core/io/files.hpp"
#include "fuzz/cases/case/case_text.hpp"
#include "fuzz/cli/fuzz_options.hpp"
#include "fuzz/cli/subjects.hpp"
#include "fuzz/supervisor/export/amalgam.hpp"
#include "fuzz/supervisor/export/exported.hpp"
#include "fuzz/supervisor/export/tokens.hpp"
#include "fuzz/supervisor/runs/replay.hpp"
#include "fuzz/supervisor/toolchain/installation.hpp"

namespace wf::cli {
namespace {

namespace fs = std::filesystem;

/// Past this, nvcc takes minutes over the arrays.
constexpr std::int64_t max_coded_elements = 1 << 20;

ExportedCase case_with_results(const Subject& subject, const fs::path& path) {
  const CaseAnswer answer = prepare(subject, request_for(subject, path));
  if (giants::any_in(answer.test.value().inputs))
    throw FileError(path, "a giant case is too large to export; `warpfuzz show` gives its shapes");
  if (answer.test->sequence.calls > 1)
    throw FileError(path, "an exported program makes one call, and this case is a sequence");
  const TemporaryFolder folder;
  const auto wanted = subject.server->ask(ResultsRequest{subject.variant, folder.path()});
  return {answer.test.value(),    receive_results(wanted.results, folder.path()),
          answer.outcome.invalid, wanted.has_backward,
          subject.name(),         subject.variant};
}

/// A target's file, the operators whose headers it includes, and the variant's known bug.
void add_built_in(const Subject& subject, TargetSources& sources) {
  const fs::path root = installed("share/warpfuzz/sources");
  sources.nvcc_flags = {"-I" + root.string()};
  sources.files = {root / "fuzz/targets" / (subject.name() + ".cpp")};
  const std::string text = read_file(sources.files.front());
  std::vector<fs::path> kernels;
  for (const fs::path& file : fs::recursive_directory_iterator(root / "kernels")) {
    const fs::path relative = file.lexically_relative(root / "kernels");
    const std::string header = fmt::format("\"kernels/{}.hpp\"", relative.begin()->stem().string());
    const bool needed = text.find(header) != std::string::npos || file.stem() == subject.variant;
    if (needed && file.extension() == ".cu") kernels.push_back(file);
  }
  std::ranges::sort(kernels);
  sources.files.insert(sources.files.begin(), kernels.begin(), kernels.end());
}

bool is_python(const Subject& subject) { return subject.source.extension() == ".py"; }

/// Has no files for a fuzz program, unless --source names them.
TargetSources sources_of(const Subject& subject, const Arguments& arguments) {
  TargetSources sources{{}, arguments.nvcc_flags, installed("share/warpfuzz/export")};
  if (subject.source.extension() == ".cu" || is_python(subject)) sources.files = {subject.source};
  if (subject.source.empty()) add_built_in(subject, sources);
  for (const std::string& file : arguments.texts("source")) sources.files.emplace_back(file);
  return sources;
}

std::string build_command(const TargetSources& sources) {
  std::vector<std::string> words{"nvcc", "-std=c++20", "-lineinfo"};
  bool has_architecture = false;
  for (const std::string& flag : sources.nvcc_flags) {
    if (!is_preprocessor_flag(flag) && !flag.starts_with("-std=")) words.push_back(flag);
    has_architecture |= flag.starts_with("-arch=") || flag.starts_with("-gencode=");
  }
  if (!has_architecture) words.emplace_back("-arch=sm_80");
  words.insert(words.end(), {"repro.cu", "-o", "repro"});
  return shell_command(words);
}

std::string program(const ExportedCase& exported, const TargetSources& sources,
                    const std::string& verdict) {
  std::string text = comment(fmt::format(
      "{}{}\n  {} && ./repro\n\n"
      "It exits with 1 if the case fails. A race, a stray read or a use of unwritten memory may\n"
      "show only under `compute-sanitizer ./repro`, or `warpfuzz sanitize repro.cu`, which needs\n"
      "no GPU. The case's data and the kernel are at the end of this file.",
      verdict, exported.test.note.empty() ? "" : exported.test.note + "\n",
      build_command(sources)));
  text += "\n" + read_file(sources.harness / "harness.cuh");
  return fmt::format("{}\n{}\n{:-<100}{}", text, case_as_code(exported),
                     "// ---- The target's sources ", "\n" + amalgamate(sources));
}

std::string verdict_of(const Subject& subject, const fs::path& path, const Case& test) {
  Replayed replayed = replay(subject, path);
  if (!replayed.report.errors.empty()) throw std::runtime_error(replayed.report.errors.front());
  if (!replayed.failure)
    return fmt::format("a case of {}, with no finding\n{}", subject.label(), to_text(test));
  replayed.failure->finding.replay.clear();
  return to_text(replayed.failure->finding);
}

std::string reason_for_no_program(const ExportedCase& exported, const TargetSources& sources) {
  if (sources.files.empty()) return "name the fuzz program's sources with --source";
  std::int64_t elements = exported.test.input_elements();
  for (const WantedResult& result : exported.results) elements += result.bounds.values.size();
  if (elements <= max_coded_elements) return {};
  return fmt::format("the case has more than {} elements; `warpfuzz minimize` it first",
                     max_coded_elements);
}

Exit export_case(const Arguments& arguments) {
  if (arguments.operands.size() != 1) throw UsageError("export takes one case file or artifact");
  const fs::path folder = arguments.text("out").value_or("");
  if (folder.empty()) throw UsageError("export needs --out DIR");
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw FileError(folder, "is not an empty folder, and export replaces nothing");
  }
  const fs::path path = arguments.operands.front();
  const Subject subject = Subjects(arguments).for_case(path);
  const ExportedCase exported = case_with_results(subject, path);
  const TargetSources sources = sources_of(subject, arguments);
  const std::string verdict = verdict_of(subject, path, exported.test);

  std::vector<std::string> files{"load.py"};
  const std::string why_not = reason_for_no_program(exported, sources);
  const std::string repro = is_python(subject) ? "repro.py" : "repro.cu";
  if (why_not.empty()) {
    write_file(
        folder / files.emplace_back(repro),
        is_python(subject)
            ? case_as_script(exported, subject.source, verdict,
                             read_file(installed("share/warpfuzz/templates/export/repro.py")))
            : program(exported, sources, verdict));
  }
  write_file(folder / "load.py", read_file(installed("share/warpfuzz/templates/export/load.py")));
  for (const std::string& file : write_arrays(exported, folder)) files.push_back(file);

  if (!exported.test.earlier.empty())
    fmt::print(stderr,
               "note: the case's earlier cases are left out, and it may not fail without them\n");
  if (!why_not.empty()) fmt::print(stderr, "no {}: {}\n", repro, why_not);
  const std::string build = is_python(subject) ? "python repro.py" : build_command(sources);
  if (arguments.json()) {
    fmt::print("{}", Json::object({{"folder", folder.string()},
                                   {"files", Json::array(files)},
                                   {"build", why_not.empty() ? build : Json{}}})
                         .pretty());
  } else {
    fmt::print("{}wrote to {}: {}\n", verdict, folder.string(), fmt::join(files, ", "));
    if (why_not.empty())
      fmt::print("{} it there with: {}\n", is_python(subject) ? "run" : "build", build);
  }
  return Exit::clean;
}

const bool registered = register_verb({
    .name = "export",
    .operands = "PATH --out DIR",
    .summary = "write a case as a program that needs no warpfuzz, and as NumPy files for PyTorch",
    .options = {{"out", "DIR", "a new or empty folder"},
                target_option,
                variant_option,
                {"source", "FILE", "a further source of the target; may be repeated"}},
    .run = export_case,
});

}  // namespace
}  // namespace wf::cli
