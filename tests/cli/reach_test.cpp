// Bugs that small cases on one device do not show.
#include <gmock/gmock.h>

#include "fuzz/cases/case/case_file.hpp"
#include "tests/cli/program.hpp"

namespace wf {
namespace {

using testing::HasSubstr;

class Reach : public ProgramTest {
 protected:
  [[nodiscard]] Ran run(const std::string& subject, const std::string& rest) const {
    const std::string program = WARPFUZZ_BINARY_DIR "/tests/fuzz_reach::";
    return shell(shell_command({warpfuzz_program, "run", program + subject}) + " --seed 1 --json " +
                 rest);
  }
};

struct Bug {
  const char* subject;
  const char* kind;
  const char* says;
};

class ReachBug : public Reach, public testing::WithParamInterface<Bug> {};

TEST_P(ReachBug, IsFoundAndReplays) {
  const Ran ran = run(GetParam().subject, "--runs 400000 --no-shrink");
  ASSERT_EQ(ran.status, 1) << ran.out << ran.err;
  const Json finding = ran.finding();
  EXPECT_EQ(finding.at("kind").text(), GetParam().kind);
  EXPECT_TRUE(finding.at("reproduces").flag());

  // The file alone is enough, without the generator.
  Case test = read_case(path(finding.at("case").text()));
  test.choices.clear();
  write_case(path(finding.at("case").text()), test);
  const Ran again = shell(finding.at("replay").text());
  EXPECT_EQ(again.status, 1) << again.err;
  EXPECT_THAT(again.out, HasSubstr(GetParam().says));
}

INSTANTIATE_TEST_SUITE_P(
    Reach, ReachBug,
    testing::Values(Bug{"rows:signed_offsets", "out-of-bounds", "sampled: "},
                    Bug{"rows:unsigned_offsets", "unwritten-output", "which is element 2^32"},
                    Bug{"rows:unsigned_loads", "output-mismatch", ", repeated"},
                    Bug{"rows:in_backward", "gradient-mismatch", "dx["},
                    Bug{"gather:unsigned_offsets", "output-mismatch", ", repeated"},
                    Bug{"rows:stops_at_a_million", "unwritten-output", "was never stored"},
                    Bug{"rows:needs_an_a100", "invalid-launch", "  rtx"},
                    Bug{"steps:from_graph", "race", "another block's load"},
                    Bug{"greatest:ticket_kept", "unwritten-output", "calls"},
                    Bug{"greatest:maximum_kept", "output-mismatch", "earlier x"},
                    Bug{"greatest:cleared_once", "output-mismatch", ", from a graph"},
                    Bug{"greatest:waits", "wrong-status", "cudaErrorStreamCapture"},
                    Bug{"dropout:reserves_too_few", "output-mismatch", "numbers are used twice"},
                    Bug{"fp4_quantize:bug", "output-mismatch", "kernel nan"},
                    Bug{"die:philox", "output-mismatch", "seed = 16390493"},
                    Bug{"die:xorwow", "output-mismatch", "seed = 7681983"}),
    [](const auto& info) {
      std::string name = info.param.subject;
      return name.replace(name.find(':'), 1, "_");
    });

class ReportedBug : public Reach, public testing::WithParamInterface<Bug> {};

TEST_P(ReportedBug, IsFoundAndItsTwinIsClean) {
  const std::string target = GetParam().subject;
  const Ran ran = run(target + ":bug", "--runs 400000 --no-shrink");
  ASSERT_EQ(ran.status, 1) << ran.out << ran.err;
  EXPECT_EQ(ran.finding().at("kind").text(), GetParam().kind);
  EXPECT_EQ(run(target, "--runs 2000").status, 0);
}

INSTANTIATE_TEST_SUITE_P(
    Reach, ReportedBug,
    testing::Values(Bug{"odd_block", "output-mismatch"}, Bug{"zero_identity", "output-mismatch"},
                    Bug{"one_is_a_power", "out-of-bounds"}, Bug{"early_signal", "race"},
                    Bug{"reused_partials", "race"}, Bug{"token_offset", "out-of-bounds"},
                    Bug{"place_offset", "out-of-bounds"}, Bug{"nan_gates", "output-mismatch"},
                    Bug{"empty_states", "output-mismatch"},
                    Bug{"finite_sentinel", "output-mismatch"}),
    [](const auto& info) { return info.param.subject; });

TEST_F(Reach, CorrectKernelsPassSeveralCalls) {
  for (const char* flags : {"--runs 3000", "--runs 1000 --guards-only"}) {
    for (const char* target : {"greatest", "dropout"}) {
      const Ran ran = run(target, flags);
      EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
    }
  }
}

TEST_F(Reach, ASequenceShrinksToTwoCalls) {
  const Ran ran = run("greatest:maximum_kept", "--runs 10000");
  ASSERT_EQ(ran.status, 1) << ran.err;
  const std::string file = path(ran.finding().at("case").text());
  Case test = read_case(file);
  EXPECT_EQ(test.sequence.calls, 2);
  EXPECT_FALSE(test.sequence.from_graph);
  EXPECT_EQ(test.input_elements(), 1);

  test.sequence.earlier_inputs.at(0).tensor = Tensor(float32, {3});
  write_case(file, test);
  const Ran again = shell(ran.finding().at("replay").text());
  EXPECT_EQ(again.status, 2);
  EXPECT_THAT(again.err, HasSubstr("dtype and shape of a floating input"));
}

class GatedBug : public ProgramTest, public testing::WithParamInterface<const char*> {
 protected:
  [[nodiscard]] Ran run(const std::string& rest) const {
    const std::string subject = WARPFUZZ_BINARY_DIR "/tests/fuzz_gated:" + std::string(GetParam());
    return shell(shell_command({warpfuzz_program, "run", subject}) +
                 " --seed 1 --json --runs 1000 --no-shrink " + rest);
  }
};

TEST_P(GatedBug, IsFoundByComparisonsAlone) {
  EXPECT_EQ(run("-- --wf-no-comparisons").status, 0);
  const Ran ran = run("");
  ASSERT_EQ(ran.status, 1) << ran.err;
  EXPECT_EQ(ran.finding().at("kind").text(), "unwritten-output");
  EXPECT_TRUE(ran.finding().at("reproduces").flag());
}

INSTANTIATE_TEST_SUITE_P(Reach, GatedBug,
                         testing::Values("launcher_rows", "launcher_elements", "kernel_two_extents",
                                         "kernel_attr", "kernel_index", "kernel_value"),
                         [](const auto& info) { return info.param; });

TEST_F(Reach, CorrectKernelsPassGiants) {
  for (const char* target : {"rows", "gather"}) {
    const Ran ran = run(target, "--runs 20000");
    EXPECT_EQ(ran.status, 0) << ran.out;
    EXPECT_GT(ran.json().at("targets").items().at(0).at("edges").at("giant").integer(), 0)
        << target;
  }
}

TEST_F(Reach, TheOtherTwinsAreClean) {
  for (const char* target : {"steps", "fp4_quantize", "die"})
    EXPECT_EQ(run(target, "--runs 2000").status, 0) << target;
}

TEST_F(Reach, WhatSkippedBlocksLeaveUnwrittenIsNoFinding) {
  EXPECT_EQ(run("reverse", "--runs 20000").status, 0);
}

TEST_F(Reach, ALauncherMayRefuseGiantsByExiting) {
  const Ran ran = run("rows:exits_on_giants", "--runs 40000");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_THAT(ran.out, HasSubstr("giants were given up"));
}

TEST_F(Reach, ALauncherMayRememberItsDevice) {
  EXPECT_EQ(run("rows:asks_once", "--runs 2000").status, 0);
}

TEST_F(Reach, ANamedDeviceIsTheOnlyOne) {
  EXPECT_EQ(run("rows:needs_an_a100", "--runs 2000 --simulate a100").status, 0);
}

}  // namespace
}  // namespace wf
