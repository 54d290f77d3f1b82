// What a GPU run relies on, tried on the simulator with its own checks off.
#include <gmock/gmock.h>

#include "tests/cli/program.hpp"

namespace wf {
namespace {

namespace fs = std::filesystem;

const std::string corpus = WARPFUZZ_SOURCE_DIR "/corpus";

bool is_invisible(const std::string& bug) {
  const std::string listed = read_file(WARPFUZZ_SOURCE_DIR "/tests/gpu/invisible_bugs.txt");
  return listed.find("\n" + bug + ": ") != std::string::npos;
}

using Guards = ProgramTest;

TEST_F(Guards, CatchEveryKnownBugThatIsVisibleAndNoneThatIsListedAsInvisible) {
  std::vector<std::string> visible;
  std::vector<std::string> invisible;
  for (const fs::path& file :
       fs::recursive_directory_iterator(WARPFUZZ_SOURCE_DIR "/kernels/known_bugs")) {
    if (file.extension() == ".cu")
      (is_invisible(file.stem()) ? invisible : visible).push_back(file.stem());
  }
  const auto missed = [&](std::vector<std::string> words, const std::string& runs) {
    words.insert(words.begin(),
                 {"bugs", "--guards-only", "--seed", "1", "--runs", runs, "--no-shrink", "--json"});
    return warpfuzz(words).json().at("missed").items();
  };
  EXPECT_EQ(Json(missed(visible, "200000")).dump(), "[]");
  EXPECT_EQ(missed(invisible, "1000").size(), invisible.size());

  // Each saved case passes with the correct kernel, so it was the bug that the guards saw.
  const Ran correct = warpfuzz({"replay", "findings", "--guards-only", "--variant", "", "--json"});
  EXPECT_EQ(correct.status, 0) << correct.out;
  EXPECT_EQ(correct.json().at("cases").integer(), std::ssize(visible));
}

TEST_F(Guards, RaiseNoAlarmOnCorrectKernels) {
  const Ran replayed = warpfuzz({"replay", corpus, golden_folder, "--guards-only"});
  EXPECT_EQ(replayed.status, 0) << replayed.out << replayed.err;
  const Ran fuzzed = warpfuzz({"run", "--guards-only", "--runs", "400", "--seed", "1"});
  EXPECT_EQ(fuzzed.status, 0) << fuzzed.out << fuzzed.err;
}

}  // namespace
}  // namespace wf
