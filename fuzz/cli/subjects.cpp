#include "fuzz/cli/subjects.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "fuzz/case/case_file.hpp"
#include "fuzz/cli/compile.hpp"
#include "fuzz/cli/installation.hpp"
#include "fuzz/finding/unjudged.hpp"
#include "fuzz/io/files.hpp"
#include "fuzz/reports/text.hpp"
#include "fuzz/supervise/case_paths.hpp"
#include "warpfuzz/fault_names.hpp"

namespace wf::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view program_prefix = "fuzz_";

bool is_built_in(const std::string& name) {
  return std::ranges::count(built_in_targets(), name) != 0;
}

bool has_gpu_driver() { return dlopen("libcuda.so.1", RTLD_LAZY) != nullptr; }

/// The program for a target, on either runtime.
fs::path locate(const std::string& target, bool gpu, const std::vector<std::string>& nvcc_flags) {
  if (target.ends_with(".cu")) {
    return compile(
        {gpu ? ProgramKind::gpu_target : ProgramKind::fuzz_target, {target}, nvcc_flags});
  }
  const fs::path program = is_built_in(target)
                               ? program_folder() / (std::string(program_prefix) + target)
                               : fs::path(target);
  if (!fs::is_regular_file(program) || access(program.c_str(), X_OK) != 0) {
    throw UsageError(fmt::format("\"{}\" is no built-in target ({}), .cu file or fuzz program",
                                 target, fmt::join(built_in_targets(), ", ")));
  }
  return gpu ? program.parent_path() / "gpu" / program.filename() : program;
}

/// Throws Unjudged if there is no GPU.
std::shared_ptr<Server> open_gpu(const std::string& target,
                                 const std::vector<std::string>& nvcc_flags,
                                 const std::vector<std::string>& flags) {
  if (!has_gpu_driver()) throw Unjudged("no GPU: NVIDIA's driver (libcuda.so.1) is not installed");
  const fs::path program = locate(target, true, nvcc_flags);
  if (!fs::exists(program))
    throw Unjudged(program.string() + ", the target's GPU build, is missing");
  auto server = std::make_shared<Server>(FuzzProgram{program, flags});
  server->require_support();
  return server;
}

/// Any word with one dash is taken for nvcc's, so this is how a mistyped option shows.
void warn_of_unused_nvcc_flags(const Arguments& arguments) {
  const auto is_source = [](const std::string& word) { return word.find(".cu") != word.npos; };
  if (arguments.nvcc_flags.empty() || arguments.has("source") ||
      std::ranges::any_of(arguments.operands, is_source) ||
      std::ranges::any_of(arguments.texts("target"), is_source)) {
    return;
  }
  fmt::print(
      stderr,
      "note: {} is ignored, since no .cu file is compiled. warpfuzz's options start with two "
      "dashes, and libFuzzer's follow --\n",
      shell_command(arguments.nvcc_flags));
}

std::optional<std::string> missing_variant(const Subject& subject) {
  std::vector<std::string> names;
  for (const VariantInfo& variant : subject.server->info().variants) names.push_back(variant.name);
  if (subject.variant.empty() || std::ranges::count(names, subject.variant) != 0)
    return std::nullopt;
  return fmt::format("{} has no variant \"{}\"; it has [{}]", subject.name(), subject.variant,
                     fmt::join(names, ", "));
}

}  // namespace

std::vector<std::string> built_in_targets() {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(program_folder())) {
    const std::string file = entry.path().filename();
    if (file.starts_with(program_prefix) && !entry.path().has_extension()) {
      names.push_back(file.substr(program_prefix.size()));
    }
  }
  std::ranges::sort(names);
  return names;
}

Subjects::Subjects(const Arguments& arguments, std::vector<std::string> worker_flags)
    : arguments_(arguments), worker_flags_(std::move(worker_flags)) {
  warn_of_unused_nvcc_flags(arguments);
  for (const auto& [option, value] : arguments.options) {
    if (option == "suppress") sim::parse_suppression(value);
    if (option == "suppress" || option == "simulate") {
      worker_flags_.push_back(fmt::format("--wf-{}={}", option, value));
    }
    if (option == "suppress" || option == "simulate" || (option == "device" && value == "gpu")) {
      replay_flags_.insert(replay_flags_.end(), {"--" + option, value});
    }
    if (option == "compute-sanitizer") replay_flags_.emplace_back("--compute-sanitizer");
    if (option == "guards-only") {
      worker_flags_.emplace_back("--wf-unchecked");
      replay_flags_.emplace_back("--guards-only");
    }
  }
}

Subject Subjects::open(const std::string& target) const {
  const bool wants_gpu = arguments_.has("compute-sanitizer") && !arguments_.has("guards-only");
  const std::string device = wants_gpu ? "gpu" : arguments_.text("device").value_or("auto");
  const auto& nvcc_flags = arguments_.nvcc_flags;
  Subject subject{.replay_words = {program_invocation_name, "replay"}};
  subject.server =
      device == "gpu"
          ? open_gpu(target, nvcc_flags, worker_flags_)
          : std::make_shared<Server>(FuzzProgram{locate(target, false, nvcc_flags), worker_flags_});
  if (device == "auto") {
    subject.gpu = [target, nvcc_flags,
                   server = std::optional<std::shared_ptr<Server>>()]() mutable {
      try {
        if (!server) server = open_gpu(target, nvcc_flags, {});
      } catch (const Unjudged&) {
        server = nullptr;
      }
      return *server;
    };
  }

  auto& words = subject.replay_words;
  if (is_built_in(target)) {
    subject.regressions = installed("share/warpfuzz/corpus") / target;
    if (fs::exists(target + ".cu"))
      fmt::print(stderr, "note: this runs the built-in {0}, and not {0}.cu\n", target);
  } else {
    subject.source = target;
    subject.regressions = fs::path("corpus") / subject.name();
    words.insert(words.end(), {"--target", target});
    for (const std::string& flag : nvcc_flags) words.insert(words.end(), {"--nvcc", flag});
  }
  words.insert(words.end(), replay_flags_.begin(), replay_flags_.end());
  return subject;
}

Subject Subjects::named(const std::string& target) {
  Subject subject = unchecked(target);
  if (const auto problem = missing_variant(subject)) throw std::runtime_error(*problem);
  return subject;
}

Subject Subjects::unchecked(const std::string& target) {
  const std::size_t colon = fs::exists(target) ? std::string::npos : target.rfind(':');
  const std::string name = target.substr(0, colon);
  if (!opened_.contains(name)) opened_.emplace(name, open(name));
  Subject subject = opened_.at(name);
  subject.variant = colon == std::string::npos ? arguments_.text("variant").value_or("")
                                               : target.substr(colon + 1);
  return subject;
}

std::vector<std::string> Subjects::operands_or_all() const {
  if (!arguments_.operands.empty()) return arguments_.operands;
  if (built_in_targets().empty())
    throw UsageError("name a target: this build has no built-in ones");
  return built_in_targets();
}

Subject Subjects::for_case(const fs::path& path) {
  if (!fs::exists(path)) throw FileError(path, "no such file or folder");
  if (fs::is_directory(path)) throw FileError(path, "is a folder; name one case in it");
  if (path.extension() == ".cu") throw FileError(path, "is no case; a target goes after --target");
  const bool is_artifact = !is_case_file(path);
  const Case test =
      is_artifact ? Case{.target = fs::absolute(path).parent_path().filename()} : read_case(path);

  // A user's target may stand in for a built-in one, but one built-in never for another.
  std::optional<std::string> target = arguments_.text("target");
  if (is_built_in(test.target) && (!target || (!is_artifact && is_built_in(*target))))
    target = test.target;
  if (!target) {
    throw FileError(path, is_artifact
                              ? "is not a case file; if it is a libFuzzer input, name its target "
                                "with --target"
                              : fmt::format("target: \"{}\" is not built in; name its .cu file or "
                                            "fuzz program with --target",
                                            test.target));
  }
  Subject subject = unchecked(*target);
  if (arguments_.has("variant") || !subject.variant.empty()) {
    subject.replay_words.insert(subject.replay_words.end(), {"--variant", subject.variant});
  } else if (subject.name() == test.target) {
    subject.variant = test.variant;
  }
  if (const auto problem = missing_variant(subject)) throw FileError(path, "variant: " + *problem);
  if (!is_artifact && subject.name() != test.target && replaced_.insert(test.target).second) {
    fmt::print(stderr, "note: cases that were written for {} are run on {}\n",
               printable(test.target), printable(subject.name()));
  }
  return subject;
}

}  // namespace wf::cli
