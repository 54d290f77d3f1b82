// Runs a few lines of PTX as the body of a kernel.
//
// Line n of the body is line n of "test.cu". Before it, the rig sets these registers:
//   %t, %lane, %warp, %b    the thread's and block's indices; %g is the thread's in the grid
//   %in, %out, %fresh       1024 words each: 0, 1, 2...; zeros; never written
//   %my_in, %my_out, %my_fresh   word %g of each
//   tile, %my_tile          256 shared words, and word %t of them
// %r0-%r9, %rd0-%rd5, %h0-%h3 and %p0-%p3 are free.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "simulator/device/machine.hpp"
#include "tests/simulator/tier.hpp"

namespace wf::sim::test {

struct Scene {
  std::uint32_t blocks = 1;
  std::uint32_t threads = 32;
  std::string module;  ///< Declarations and functions that come before the kernel.
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t resident_blocks = 64;
  std::uint64_t step_budget = 1 << 20;
  Settings settings;
  std::string target = "sm_90a";
  std::uint32_t cluster_blocks = 1;
  bool has_lines = true;
  std::string file = "test.cu";
};

class Rig {
 public:
  static constexpr std::size_t words = 1024;

  explicit Rig(const std::string& body, const Scene& scene = {}, Tier tier = Tier::compiled);

  /// Launches the kernel. Then, like a copy to the host, it reports undefined results in `out`.
  std::optional<Fault> run();
  [[nodiscard]] std::vector<std::uint32_t> read_out();

  Machine machine;
  Module* module = nullptr;
  Launch launch;
  std::uint64_t in = 0;
  std::uint64_t out = 0;
  std::uint64_t fresh = 0;

 private:
  std::string text_;
};

/// Expects no fault and that thread g leaves `expected(g)` in its word of `out`, in every tier and
/// under two schedules.
void expect_out(const std::string& body, const Scene& scene,
                const std::function<std::uint32_t(std::uint32_t)>& expected);
void expect_clean(const std::string& body, const Scene& scene = {});

/// `text` stands for two kernels, which differ where it says `<<faulty||correct>>`. Expects that
/// the first has a fault of `kind` on the lines marked "// fault", and the second has none. Returns
/// the fault's message.
std::string expect_twins(FaultKind kind, const std::string& text, const Scene& scene = {});
/// Like `expect_twins`, where the fault is a note unless `Settings::strict`.
std::string expect_broken_rule(FaultKind kind, const std::string& text, Scene scene = {});

}  // namespace wf::sim::test
