// Turns the targets that a command line names into programs to run.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "fuzz/cli/verb.hpp"
#include "fuzz/supervise/subject.hpp"

namespace wf::cli {

/// The targets whose fuzz programs are beside this program, sorted.
std::vector<std::string> built_in_targets();

/// Honours --device, --simulate, --suppress, --guards-only, --variant and nvcc's flags.
class Subjects {
 public:
  /// `worker_flags` are further --wf-* flags for every program.
  explicit Subjects(const Arguments& arguments, std::vector<std::string> worker_flags = {});

  /// `target` is a built-in's name, a .cu file, which is compiled, or a fuzz program. It may end in
  /// :VARIANT. Subjects of one target share a server.
  Subject named(const std::string& target);
  /// The operands or, if there are none, every built-in target.
  std::vector<std::string> operands_or_all() const;
  /// For a saved case: --target, or else the built-in that the file, or an artifact's folder,
  /// names.
  Subject for_case(const std::filesystem::path& path);

 private:
  /// As `named`, but the variant may not exist.
  Subject unchecked(const std::string& target);
  Subject open(const std::string& target) const;

  const Arguments& arguments_;
  std::vector<std::string> worker_flags_;
  std::vector<std::string> replay_flags_;
  std::map<std::string, Subject> opened_;
  /// The targets whose cases have been run on another, which is said once.
  std::set<std::string> replaced_;
};

}  // namespace wf::cli
