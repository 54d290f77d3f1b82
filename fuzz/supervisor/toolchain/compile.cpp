#include "fuzz/supervisor/toolchain/compile.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <set>
#include <sstream>

#include "core/io/files.hpp"
#include "fuzz/cases/finding/unjudged.hpp"
#include "fuzz/supervisor/process/process.hpp"
#include "fuzz/supervisor/toolchain/build_cache.hpp"
#include "fuzz/supervisor/toolchain/installation.hpp"
#include "toolchain.hpp"

namespace wf {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// An ordinary program is checked only for what would crash it or corrupt its memory. Its other
/// undefined behaviour in host code does what it does under nvcc's default of no optimization.
constexpr std::string_view ordinary_flags =
    "-fsanitize=address,-fsanitize=integer-divide-by-zero,-fno-sanitize-recover=all,-fwrapv,"
    "-fno-strict-aliasing,-fno-omit-frame-pointer,-fno-optimize-sibling-calls,-gline-tables-only";

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words split(std::string_view text, char separator) {
  Words parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

/// Changes when a compiler or library is replaced.
std::string stamp(const fs::path& file) {
  return fmt::format("{} {} ", fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count());
}

bool is_linker_flag(const std::string& flag) {
  return (flag.starts_with("-l") && flag != "-lineinfo") || flag.starts_with("-L") ||
         flag.starts_with("-Xlinker=");
}

bool is_source(const fs::path& file) {
  return std::set<fs::path>{".cu", ".c", ".cc", ".cpp", ".cxx"}.contains(file.extension());
}

fs::path checked_input(const fs::path& file) {
  if (!fs::is_regular_file(file)) throw BuildError(file.string() + ": no such file");
  if (!is_source(file) && !std::set<fs::path>{".o", ".a", ".so"}.contains(file.extension())) {
    throw BuildError(file.string() + ": not a .cu, .cpp or .c source, an object or a library");
  }
  fs::path path = fs::absolute(file).lexically_normal();
  // nvcc hands paths to a shell, and splits lists of them at commas.
  if (path.string().find_first_of("$`\"\\\n") != std::string::npos ||
      path.filename().string().find(',') != std::string::npos) {
    throw BuildError(path.string() +
                     ": nvcc cannot compile a path with $ ` \" or \\, or a name with a comma");
  }
  return path;
}

/// The names after "undefined symbol: " (lld) and "undefined reference to `" (GNU ld).
std::set<std::string> undefined_symbols(const std::string& log) {
  std::set<std::string> names;
  for (const std::string& line : split(log, '\n')) {
    for (const std::string_view lead : {"undefined symbol: ", "undefined reference to `"}) {
      if (const std::size_t at = line.find(lead); at != std::string::npos) {
        const std::string name = line.substr(at + lead.size());
        names.insert(name.substr(0, name.find('\'')));
      }
    }
  }
  return names;
}

/// Whether a function or library is the CUDA runtime's, the driver's or a closed library's.
bool is_cudas(const std::string& name) {
  const Words prefixes{"__cuda",   "cuda",     "cublas", "cudnn", "cufft", "curand",
                       "cusolver", "cusparse", "nccl",   "npp",   "nvml"};
  const bool is_driver_call = name.size() > 2 && name.starts_with("cu") && std::isupper(name[2]);
  // A C++ function's name has its parameters, and is the user's own.
  return name.find('(') == std::string::npos &&
         (is_driver_call || std::ranges::any_of(prefixes, [&](const std::string& prefix) {
            return name.starts_with(prefix);
          }));
}

/// Runs a compiler or linker, and returns what it printed.
std::string run_tool(const Words& words, const std::string& failure) {
  const TemporaryFolder scratch;
  const fs::path log = scratch.path() / "log";
  const bool ok = Process({.words = words, .environment = {{"TMPDIR", scratch.path()}}, .log = log})
                      .wait()
                      .ok();
  std::string output = read_file(log);
  if (ok) return output;

  const std::set<std::string> undefined = undefined_symbols(output);
  if (!undefined.empty() && std::ranges::all_of(undefined, is_cudas)) {
    throw Unjudged(
        fmt::format("the simulator does not have these calls: {}", fmt::join(undefined, ", ")));
  }
  output.erase(output.find_last_not_of('\n') + 1);
  if (output.empty()) output = "it gave no reason, as when TMPDIR is full";
  throw BuildError(fmt::format("{}:\n{}", failure, output));
}

/// Those that change what clang makes of a command line. nvcc's show in its dry run.
std::string clang_variables() {
  std::string text;
  for (const char* name :
       {"CCC_OVERRIDE_OPTIONS", "COMPILER_PATH", "LIBRARY_PATH", "LD_RUN_PATH"}) {
    if (const char* value = std::getenv(name)) text += fmt::format("{}={}\n", name, value);
  }
  return text;
}

/// The content of each @FILE of further flags that `commands` give to clang.
std::string response_files(std::string commands) {
  std::ranges::replace(commands, '\n', ' ');
  std::erase(commands, '"');
  std::string text;
  for (const std::string& word : split(commands, ' ')) {
    if (word.starts_with('@') && access(&word[1], R_OK) == 0) text += read_file(word.substr(1));
  }
  return text;
}

/// Of a Makefile's rule as nvcc writes it, one file a line. A name with escapes counts as newer.
bool has_prerequisite_since(const std::string& rule, fs::file_time_type time) {
  std::istringstream lines(rule.substr(std::min(rule.size(), rule.find(" : ") + 3)));
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (line.ends_with(" \\")) line.resize(line.size() - 2);
    std::error_code missing;
    if (fs::last_write_time(line, missing) >= time || missing) return true;
  }
  return false;
}

class Build {
 public:
  explicit Build(const CompileRequest& request) : request_(request) {}

  [[nodiscard]] fs::path program() const {
    Words inputs;
    // Only the linker knows what the user's libraries and flags make it read.
    bool must_link = std::ranges::any_of(request_.nvcc_flags, is_linker_flag) ||
                     !values_of("-Xcompiler=").empty() || !clang_variables().empty();
    for (const fs::path& given : request_.sources) {
      const fs::path file = checked_input(given);
      inputs.push_back(is_source(file) ? object(file) : file);
      must_link |= !is_source(file);
    }
    const std::string name = (is_target() ? "fuzz_" : "") + request_.sources[0].stem().string();
    Words command = link_command(inputs);
    const std::string key =
        cache_key(stamp(clang_) + (is_target() ? stamp(library("entry.a")) : "") +
                  shell_command(command) + name);
    if (const auto found = cache_.find(key, name); found && !must_link) return *found;

    const TemporaryFolder scratch;
    const fs::path output = scratch.path() / name;
    append(command, {"-o", output});
    fmt::print(stderr, "{}", run_tool(command, "cannot link " + name));
    return cache_.add(must_link ? cache_key(name + read_file(output, SIZE_MAX)) : key, output);
  }

 private:
  [[nodiscard]] bool is_target() const { return request_.kind != ProgramKind::ordinary; }

  static fs::path library(std::string_view name) {
    return installed(fmt::format("lib/libwarpfuzz_{}", name));
  }

  static fs::path embedding(std::string_view name) {
    return installed("lib/cmake/warpfuzz") / name;
  }

  [[nodiscard]] Words values_of(std::string_view prefix) const {
    Words values;
    for (const std::string& flag : request_.nvcc_flags) {
      if (flag.starts_with(prefix)) values.push_back(flag.substr(prefix.size()));
    }
    return values;
  }

  /// Those of -L, and of the shared libraries that are named by their paths.
  [[nodiscard]] std::vector<fs::path> library_folders() const {
    std::vector<fs::path> folders;
    for (const std::string& folder : values_of("-L")) {
      // The toolkit's stubs are for linking alone.
      if (!folder.empty() && (fs::path(folder) / "").parent_path().filename() != "stubs")
        folders.push_back(fs::absolute(folder));
    }
    for (const fs::path& file : request_.sources) {
      if (file.extension() == ".so") folders.push_back(fs::absolute(file).parent_path());
    }
    return folders;
  }

  /// Without its action and its output.
  [[nodiscard]] Words compile_command(const fs::path& source) const {
    Words words{
        nvcc_, "-ccbin", clang_,
        fmt::format("-Xcompiler={}", is_target() ? toolchain::fuzzing_flags : ordinary_flags)};
    // A kernel's file may have a `main`, which would replace libFuzzer's, and set-up code that
    // calls closed libraries. The linker drops what the target does not reach.
    if (is_target()) {
      append(words, {"-I" + installed("include").string(), "-Dmain=warpfuzz_unused_main",
                     "-Xcompiler=-ffunction-sections"});
    }
    if (is_target() && values_of("-std=") != Words{"c++20"}) {
      words.push_back("-isystem=" + installed("share/warpfuzz/templates/cxx17").string());
    }
    // The host compiler sees text that nvcc has rewritten, and may not be the one that it is meant
    // for.
    if (is_target()) words.emplace_back("-Xcompiler=-w");
    // A target needs C++20 whatever its kernels were written for.
    if (is_target() || values_of("-std=").empty()) words.emplace_back("-std=c++20");
    if (values_of("-O").empty()) words.emplace_back("-O1");
    // Only PTX: the simulator needs no machine code, and a GPU's driver makes its own.
    if (values_of("-arch=").empty() && values_of("-gencode=").empty()) {
      words.emplace_back("-arch=compute_80");
    }
    for (const std::string& flag : request_.nvcc_flags) {
      // Each source is compiled as a whole program, by the compiler that has our sanitizers.
      const bool is_ours = flag.starts_with("-rdc=") || flag.starts_with("-ccbin=") ||
                           (is_target() && flag.starts_with("-std="));
      if (!is_ours && !is_linker_flag(flag)) words.push_back(flag);
    }
    words.push_back(source);
    return words;
  }

  /// Changes with whatever the compiler would read: it preprocesses the source for the host and for
  /// each architecture, and asks nvcc for the commands that it would run. Leaves the Makefile's
  /// rule in `scratch`/rule.
  [[nodiscard]] std::string key_of(const Words& command, const fs::path& scratch,
                                   const std::string& failure) const {
    const auto nvcc = [&](const Words& action) {
      Words words = command;
      append(words, action);
      append(words, {"--keep", "--keep-dir", scratch});
      return run_tool(words, failure);
    };
    std::string text = stamp(nvcc_) + stamp(clang_) + clang_variables() +
                       read_file(embedding("warpfuzz-nvcc")) +
                       read_file(embedding("warpfuzz_embed_ptx.h"));
    // Line information may hold paths that are relative to the working folder.
    if (!request_.nvcc_flags.empty()) text += fs::current_path();
    std::string commands = nvcc({"--dryrun", "-c", "-o", "object.o"});
    boost::erase_all(commands, scratch.string());
    for (const std::string& line : split(commands, '\n')) {
      if (!line.starts_with("#$ PATH=") && !line.starts_with("#$ LD_LIBRARY_PATH=")) text += line;
    }
    text += response_files(commands);

    nvcc({"-M", "-MF", scratch / "rule"});
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(scratch), {})) {
      if (file.extension() == ".ii" || file.extension() == ".i") text += cache_key(read_file(file));
    }
    return cache_key(text);
  }

  [[nodiscard]] fs::path object(const fs::path& source) const {
    const Words command = compile_command(source);
    const std::string failure = "cannot compile " + source.filename().string();
    const TemporaryFolder scratch;
    // The clock that stamps files lags by a tick.
    const auto started = fs::file_time_type::clock::now() - std::chrono::milliseconds(20);
    std::string key = key_of(command, scratch.path(), failure);
    if (const auto found = cache_.find(key, "object.o")) return *found;

    fmt::print(stderr, "compiling {}\n", source.filename().string());
    const fs::path output = scratch.path() / "object.o";
    Words words{embedding("warpfuzz-nvcc")};
    append(words, command);
    append(words, {"-c", "-o", output});
    fmt::print(stderr, "{}", run_tool(words, failure));
    // A file that was saved meanwhile may not be the one that was compiled.
    if (has_prerequisite_since(read_file(scratch.path() / "rule"), started) &&
        key_of(command, scratch.path(), failure) != key) {
      key = cache_key(read_file(output));
    }
    return cache_.add(key, output);
  }

  [[nodiscard]] Words link_command(const Words& inputs) const {
    const fs::path cuda = fs::canonical(nvcc_).parent_path().parent_path() / "lib64";
    Words words{clang_, is_target() ? "-fsanitize=fuzzer,address,undefined" : "-fsanitize=address"};
    append(words, split(toolchain::linker_flags, ','));
    append(words, inputs);
    words.push_back(request_.kind == ProgramKind::gpu_target ? cuda / "libcudart.so"
                                                             : library("simulator.so"));
    if (is_target()) {
      // Without the second flag, the tables of coverage would keep every function.
      words.emplace_back("-Wl,--gc-sections,-z,start-stop-gc");
      words.emplace_back(toolchain::wrap_flag);
      append(words, {"-Wl,--whole-archive", library("entry.a"), "-Wl,--no-whole-archive",
                     library("harness.so"), library("operators.so"), library("core.so"),
                     library("numerics.so")});
    }
    std::vector<fs::path> folders = library_folders();
    // The older tag serves the libraries' own dependencies too.
    if (!folders.empty()) words.emplace_back("-Wl,--disable-new-dtags");
    folders.insert(folders.begin(), installed("lib"));
    folders.push_back(cuda);
    for (const fs::path& folder : folders)
      append(words, {"-Xlinker", "-rpath", "-Xlinker", folder});
    append(words, {"-Wl,--as-needed", "-L" + cuda.string(), "-L" + (cuda / "stubs").string()});
    for (const std::string& flag : request_.nvcc_flags) {
      // A closed library would look for a GPU, and fail as if the program were at fault.
      const bool is_closed = request_.kind != ProgramKind::gpu_target && flag.starts_with("-l") &&
                             is_cudas(flag.substr(2));
      if (is_linker_flag(flag) && !is_closed && !flag.starts_with("-Xlinker="))
        words.push_back(flag);
    }
    for (const std::string& value : values_of("-Xlinker=")) words.push_back("-Wl," + value);
    for (std::string value : values_of("-Xcompiler=")) {
      std::ranges::replace(value, ' ', ',');
      append(words, split(value, ','));
    }
    return words;
  }

  const CompileRequest& request_;
  fs::path nvcc_ = find_compiler(toolchain::nvcc);
  fs::path clang_ = find_compiler(toolchain::clang);
  BuildCache cache_;
};

}  // namespace

fs::path compile(const CompileRequest& request) {
  if (request.sources.empty()) throw BuildError("there is no source to compile");
  return Build(request).program();
}

}  // namespace wf
