#include "fuzz/cli/build_cache.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <sstream>
#include <vector>

#include "fuzz/io/files.hpp"
#include "fuzz/supervise/process.hpp"

namespace wf::cli {
namespace {

namespace fs = std::filesystem;

constexpr auto kept_for = std::chrono::days(14);

fs::file_time_type now() { return fs::file_time_type::clock::now(); }

/// Whether the entry is there. If so, it now counts as used.
bool use(const fs::path& entry) {
  std::error_code read_only;
  fs::last_write_time(entry, now(), read_only);
  return fs::exists(entry);
}

/// nvcc writes one file a line, and escapes only spaces.
std::vector<fs::path> prerequisites(const std::string& rule) {
  std::vector<fs::path> files;
  std::istringstream lines(rule.substr(std::min(rule.size(), rule.find(" : ") + 3)));
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (line.ends_with(" \\")) line.resize(line.size() - 2);
    std::erase(line, '\\');
    files.emplace_back(line);
  }
  return files;
}

std::string digest_with_files(std::string recipe, const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    recipe += file.string() + (fs::exists(file) ? digest(read_file(file)) : "missing");
  }
  return digest(recipe);
}

}  // namespace

BuildCache::BuildCache() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache && *cache) {
    root_ = fs::absolute(cache) / "warpfuzz";
  } else if (home && *home) {
    root_ = fs::absolute(home) / ".cache/warpfuzz";
  } else {
    throw std::runtime_error("set XDG_CACHE_HOME or HOME: compiled programs are kept there");
  }
  root_ /= "builds";
}

fs::path BuildCache::object(const std::string& recipe,
                            const std::function<void(const Path&, const Path&)>& make) const {
  const fs::path last_rule = root_ / (digest(recipe) + ".d");
  if (use(last_rule)) {
    const fs::path entry = root_ / digest_with_files(recipe, prerequisites(read_file(last_rule)));
    if (use(entry)) return entry / "object.o";
  }
  return add([&](const fs::path& folder) {
           const auto started = now();
           make(folder / "object.o", folder / "object.d");
           const std::string rule = read_file(folder / "object.d");
           const std::vector<fs::path> files = prerequisites(rule);
           const std::string key = digest_with_files(recipe, files);
           write_file(last_rule, rule);
           // A file that was saved during the compilation may not be the one that was compiled.
           const bool is_sure = std::ranges::all_of(files, [&](const fs::path& file) {
             return fs::exists(file) && fs::last_write_time(file) < started;
           });
           return root_ / (is_sure ? key : digest(key + folder.string()));
         }) /
         "object.o";
}

fs::path BuildCache::program(const std::string& recipe, const std::string& name,
                             const std::function<void(const Path&)>& make) const {
  fs::path entry = root_ / digest(recipe + name);
  if (use(entry)) return entry / name;
  return add([&](const fs::path& folder) {
           make(folder / name);
           return entry;
         }) /
         name;
}

fs::path BuildCache::add(const std::function<Path(const Path&)>& make) const {
  fs::create_directories(root_);
  remove_unused();
  const TemporaryFolder scratch;
  fs::path entry = make(scratch.path());
  // A rename cannot cross file systems.
  const fs::path staged = root_ / scratch.path().filename();
  fs::copy(scratch.path(), staged);
  std::error_code error;
  fs::rename(staged, entry, error);
  fs::remove_all(staged);
  // Losing to another process that made the same entry is no failure.
  if (error && !fs::exists(entry)) throw FileError(entry, error.message());
  return entry;
}

void BuildCache::remove_unused() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(root_)) {
    std::error_code gone;
    if (entry.last_write_time(gone) < now() - kept_for && !gone) fs::remove_all(entry, gone);
  }
}

}  // namespace wf::cli
