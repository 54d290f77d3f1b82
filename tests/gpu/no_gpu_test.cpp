// The GPU build links, and says that it has no GPU. Any that this machine has is hidden.
#include <gmock/gmock.h>

#include "tests/cli/program.hpp"

namespace wf {
namespace {

using testing::HasSubstr;

class NoGpu : public ProgramTest {
 protected:
  void expect_no_gpu(const std::vector<std::string>& words) const {
    const Ran ran = shell("CUDA_VISIBLE_DEVICES= " + shell_command(words));
    EXPECT_EQ(ran.status, 3) << ran.out << ran.err;
    EXPECT_THAT(ran.err, HasSubstr("no GPU: "));
  }
};

TEST_F(NoGpu, EveryGpuProgramSaysSo) {
  for (const auto& source :
       std::filesystem::directory_iterator(WARPFUZZ_SOURCE_DIR "/fuzz/targets")) {
    if (source.path().extension() != ".cpp") continue;
    expect_no_gpu(
        {WARPFUZZ_BINARY_DIR "/bin/gpu/fuzz_" + source.path().stem().string(), "-runs=10"});
  }
}

TEST_F(NoGpu, VerbsSaySo) {
  const std::string cases = WARPFUZZ_SOURCE_DIR "/corpus/softmax";
  expect_no_gpu({warpfuzz_program, "run", "softmax", "--device", "gpu"});
  expect_no_gpu({warpfuzz_program, "replay", cases, "--device", "gpu"});
  expect_no_gpu({warpfuzz_program, "replay", cases, "--compute-sanitizer"});
}

TEST_F(NoGpu, TheBundleIsSmallAndRunsFromAnEmptyFolder) {
  const Ran packed = shell(
      shell_command({WARPFUZZ_SOURCE_DIR "/tests/gpu/pack", WARPFUZZ_BINARY_DIR, "bundle.tar.gz"}) +
      " && tar -xzf bundle.tar.gz");
  ASSERT_EQ(packed.status, 0) << packed.err;
  expect_no_gpu({"warpfuzz-gpu-check/run"});

  const Ran libraries = shell(
      "cd warpfuzz-gpu-check && LD_LIBRARY_PATH=lib ldd bin/warpfuzz bin/fuzz_* bin/gpu/* | "
      "grep ' => ' | grep -vE ' => lib/|lib(c|m|dl|rt|pthread|resolv|stdc..|gcc_s)\\.so'");
  EXPECT_EQ(libraries.out, "");
}

}  // namespace
}  // namespace wf
