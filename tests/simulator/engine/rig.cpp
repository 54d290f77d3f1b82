#include "tests/simulator/engine/rig.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>
#include <set>
#include <sstream>

namespace wf::sim::test {
namespace {

constexpr std::string_view prologue = R"(
.visible .entry k(.param .u64 in, .param .u64 out, .param .u64 fresh) {
  .reg .b32 %r<10>, %t, %lane, %warp, %b, %g, %my_tile;
  .reg .b64 %rd<6>, %in, %out, %fresh, %my_in, %my_out, %my_fresh;
  .reg .b16 %h<4>;
  .reg .pred %p<4>;
  .shared .align 16 .b8 tile[1024];
  ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; ld.param.u64 %fresh, [fresh];
  mov.u32 %t, %tid.x; mov.u32 %lane, %laneid; shr.u32 %warp, %t, 5; mov.u32 %b, %ctaid.x;
  mad.lo.u32 %g, %b, %ntid.x, %t;
  mad.wide.u32 %my_in, %g, 4, %in;
  mad.wide.u32 %my_out, %g, 4, %out;
  mad.wide.u32 %my_fresh, %g, 4, %fresh;
  mad.lo.u32 %my_tile, %t, 4, tile;
)";

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string choose(std::string text, bool faulty) {
  for (std::size_t open = text.find("<<"); open != std::string::npos; open = text.find("<<")) {
    const std::size_t middle = text.find("||", open);
    const std::size_t close = text.find(">>", middle);
    const std::string kept = faulty ? text.substr(open + 2, middle - open - 2)
                                    : text.substr(middle + 2, close - middle - 2);
    text.replace(open, close + 2 - open, kept);
  }
  return text;
}

/// The last seed reverses the order of a block's warps, and shares the blocks among threads.
template <typename Check>
void in_every_mode(const std::string& body, const Scene& scene, Check check) {
  for (const Tier tier : tiers) {
    for (const std::uint64_t seed : {0, 21}) {
      SCOPED_TRACE(fmt::format("tier {}, seed {}", static_cast<int>(tier), seed));
      Scene varied = scene;
      varied.settings.threads = seed == 0 ? 1 : 2;
      Rig rig(body, varied, tier);
      rig.machine.begin_case(seed);
      check(rig, rig.run());
    }
  }
}

}  // namespace

Rig::Rig(const std::string& body, const Scene& scene, Tier tier) {
  text_ = fmt::format(".version 8.8\n.target {}\n.address_size 64\n.file 1 \"{}\"\n{}",
                      scene.target, scene.file, scene.module);
  text_ += prologue;
  int number = 0;
  for (const std::string& line : lines_of(body)) {
    if (scene.has_lines) text_ += fmt::format(".loc 1 {} 0\n", ++number);
    text_ += line + "\n";
  }
  text_ += "}\n";

  machine.configure(scene.settings);
  Tuning tuning = tuning_for(tier);
  tuning.step_budget = scene.step_budget;
  machine.tune(tuning);
  module = &machine.load(text_);
  launch = {.kernel = machine.kernel(*module, "k"),
            .grid = {scene.blocks, 1, 1},
            .block = {scene.threads, 1, 1},
            .cluster = {scene.cluster_blocks, 1, 1},
            .dynamic_shared_bytes = scene.dynamic_shared_bytes,
            .resident_blocks = scene.resident_blocks};

  Memory& memory = machine.memory();
  const auto allocate = [&](std::string_view name) {
    const Allocation& allocation = *memory.allocate(4 * words);
    memory.name(allocation, name);
    return allocation.address;
  };
  in = allocate("in");
  out = allocate("out");
  fresh = allocate("fresh");
  std::vector<std::uint32_t> ramp(words);
  std::iota(ramp.begin(), ramp.end(), 0);
  memory.write(in, ramp.data(), 4 * words);
  memory.fill(out, 0, 4 * words);
}

std::optional<Fault> Rig::run() {
  const std::array<const void*, 3> arguments{&in, &out, &fresh};
  launch.arguments = arguments.data();
  machine.launch(launch);
  launch.arguments = nullptr;
  if (const auto byte = machine.memory().find_undefined_result(out, 4 * words)) {
    machine.report(machine.memory().explain_undefined(*byte));
  }
  return machine.fault();
}

std::vector<std::uint32_t> Rig::read_out() {
  std::vector<std::uint32_t> values(words);
  machine.memory().read(out, values.data(), 4 * words);
  return values;
}

void expect_out(const std::string& body, const Scene& scene,
                const std::function<std::uint32_t(std::uint32_t)>& expected) {
  in_every_mode(body, scene, [&](Rig& rig, const std::optional<Fault>& fault) {
    ASSERT_FALSE(fault) << fault->message;
    const std::vector<std::uint32_t> out = rig.read_out();
    for (std::uint32_t g = 0; g < scene.blocks * scene.threads; ++g) {
      ASSERT_EQ(out[g], expected(g)) << "thread " << g;
    }
  });
}

void expect_clean(const std::string& body, const Scene& scene) {
  in_every_mode(body, scene, [](Rig& /*rig*/, const std::optional<Fault>& fault) {
    EXPECT_FALSE(fault) << fault->message;
  });
}

std::string expect_twins(FaultKind kind, const std::string& text, const Scene& scene) {
  expect_clean(choose(text, false), scene);
  const std::string faulty = choose(text, true);
  std::set<int> marked;
  const std::vector<std::string> lines = lines_of(faulty);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].ends_with("// fault")) marked.insert(static_cast<int>(i) + 1);
  }
  std::string message;
  in_every_mode(faulty, scene, [&](Rig& /*rig*/, const std::optional<Fault>& fault) {
    ASSERT_TRUE(fault);
    EXPECT_EQ(fault->kind, kind) << fault->message;
    EXPECT_THAT((std::set{fault->place.line, fault->other.line}), testing::IsSupersetOf(marked))
        << fault->message;
    if (message.empty()) message = fault->message;
  });
  return message;
}

std::string expect_broken_rule(FaultKind kind, const std::string& text, Scene scene) {
  in_every_mode(choose(text, true), scene, [](Rig& rig, const std::optional<Fault>& fault) {
    EXPECT_FALSE(fault) << fault->message;
    EXPECT_THAT(rig.machine.notes(), testing::Not(testing::IsEmpty()));
  });
  scene.settings.strict = true;
  return expect_twins(kind, text, scene);
}

}  // namespace wf::sim::test
