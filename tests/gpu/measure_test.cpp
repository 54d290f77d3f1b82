// `warpfuzz traffic`, and the rehearsals of the GPU benchmark and of `ci/gpu-check`.
#include <gmock/gmock.h>

#include "tests/cli/program.hpp"

namespace wf {
namespace {

class Measure : public ProgramTest {
 protected:
  /// Of copying 1024 floats that have this layout.
  Json forward_traffic(const std::string& layout) {
    write_file(path("case.json"), R"({"format": 1, "target": "cat", "inputs": {"x0":
        {"dtype": "float32", "shape": [1024], "fill": 1)" +
                                      layout + "}}}");
    return warpfuzz({"traffic", "case.json", "--json"})
        .json()
        .at("traffic")
        .items()
        .at(0)
        .at("passes")
        .items()
        .at(0);
  }
};

TEST_F(Measure, TrafficCountsWholeSectors) {
  const Json dense = forward_traffic("");
  EXPECT_EQ(dense.at("tensor_bytes").integer(), 8192);
  EXPECT_EQ(dense.at("kernels").items().at(0).at("moved_bytes").integer(), 8192);

  const Json spaced = forward_traffic(R"(, "strides": [8])").at("kernels").items().at(0);
  EXPECT_EQ(spaced.at("requested_bytes").integer(), 8192);
  EXPECT_EQ(spaced.at("moved_bytes").integer(), 1024 * 32 + 4096);
}

TEST_F(Measure, TrafficIsNotGivenForAKernelThatIsWrong) {
  write_file(path("case.json"), R"({"format": 1, "target": "cat", "variant": "cat_inf_sign",
      "inputs": {"x0": {"dtype": "float32", "shape": [2], "values": ["inf", "-inf"]}}})");
  const Ran ran = warpfuzz({"traffic", "case.json", "--json"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_TRUE(ran.json().at("traffic").items().empty());
}

TEST_F(Measure, TheBenchmarkRunsEveryOperatorOnTheSimulator) {
  const Ran ran = shell(shell_command(
      {"python3", "-B", std::string(WARPFUZZ_SOURCE_DIR) + "/tests/benchmarks/kernels/speed.py",
       std::string(WARPFUZZ_BINARY_DIR) + "/bin", "--rehearse"}));
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out,
              testing::HasSubstr("| embedding_bag skewed | float16 | unaligned | backward |"));
}

TEST_F(Measure, EveryStepOfTheBundlePassesInARehearsal) {
  const Ran ran =
      shell(shell_command({WARPFUZZ_SOURCE_DIR "/tests/gpu/pack", WARPFUZZ_BINARY_DIR, "it.tgz"}) +
            " && tar -xzf it.tgz && warpfuzz-gpu-check/run --rehearse");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_THAT(ran.out, testing::HasSubstr("record_instructions: passed"));
}

}  // namespace
}  // namespace wf
