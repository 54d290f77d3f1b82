// What single things cost the simulator: one instruction of a warp, a block, a launch, a buffer.
#include <benchmark/benchmark.h>

#include <string>

#include "simulator/device/machine.hpp"

namespace wf::sim {
namespace {

constexpr int copies = 16;
constexpr int iterations = 64;

/// A loop around `copies` of `instruction` and a xor. %own, %wide and %spread are global addresses
/// 4, 16 and 132 bytes apart from lane to lane, and %tile is a shared one.
std::string kernel_around(const std::string& instruction) {
  std::string text = R"(.version 8.0
    .target sm_80
    .address_size 64
    .entry k(.param .u64 buffer) {
      .reg .b32 %r<6>, %i, %tile; .reg .b64 %base, %own, %wide, %spread; .reg .pred %p;
      .shared .align 4 .b8 shared[4096];
      ld.param.u64 %base, [buffer];
      mov.u32 %r0, %tid.x;
      mad.wide.u32 %own, %r0, 4, %base;
      mad.wide.u32 %wide, %r0, 16, %base;
      mad.wide.u32 %spread, %r0, 132, %base;
      mad.lo.u32 %tile, %r0, 4, shared;
      st.shared.u32 [%tile], %r0;
      bar.sync 0;
      mov.u32 %i, 0;
    again:)";
  // A loop of one kind of instruction alone would mostly measure the branch predictor.
  for (int i = 0; i < copies; ++i) text += instruction + "; xor.b32 %r5, %r5, %r0;\n";
  return text + "add.u32 %i, %i, 1; setp.lt.u32 %p, %i, " + std::to_string(iterations) +
         "; @%p bra again; }";
}

void run(benchmark::State& state, const std::string& text, Launch launch) {
  Machine machine;
  const Allocation& buffer = *machine.memory().allocate(1 << 16);
  machine.memory().fill(buffer.address, 0, buffer.size);
  const void* argument = &buffer.address;
  launch.kernel = machine.kernel(machine.load(text), "k");
  launch.arguments = &argument;
  while (state.KeepRunning()) {
    if (!machine.launch(launch)) return state.SkipWithError(machine.fault()->message.c_str());
  }
}

benchmark::Counter seconds_for_each(double items) {
  return {items, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

void instruction(benchmark::State& state, const char* text) {
  run(state, kernel_around(text), {.block = {32, 1, 1}});
  state.counters["each"] = seconds_for_each(copies * iterations);
}

BENCHMARK_CAPTURE(instruction, add_s32, "add.s32 %r1, %r1, %r0");
BENCHMARK_CAPTURE(instruction, fma_f32, "fma.rn.f32 %r1, %r1, %r2, %r3");
BENCHMARK_CAPTURE(instruction, div_u32, "div.u32 %r1, %r0, 7");
BENCHMARK_CAPTURE(instruction, shuffle, "shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1");
BENCHMARK_CAPTURE(instruction, barrier, "bar.sync 0");
BENCHMARK_CAPTURE(instruction, load, "ld.global.u32 %r1, [%own]");
BENCHMARK_CAPTURE(instruction, load_uniform, "ld.global.u32 %r1, [%base]");
BENCHMARK_CAPTURE(instruction, load_v4, "ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [%wide]");
BENCHMARK_CAPTURE(instruction, load_scattered, "ld.global.u32 %r1, [%spread]");
BENCHMARK_CAPTURE(instruction, load_shared, "ld.shared.u32 %r1, [%tile]");
BENCHMARK_CAPTURE(instruction, load_volatile, "ld.volatile.shared.u32 %r1, [%tile]");
BENCHMARK_CAPTURE(instruction, store, "st.global.u32 [%own], %r0");
BENCHMARK_CAPTURE(instruction, store_v4, "st.global.v4.u32 [%wide], {%r0, %r0, %r0, %r0}");
BENCHMARK_CAPTURE(instruction, store_scattered, "st.global.u32 [%spread], %r0");
BENCHMARK_CAPTURE(instruction, atomic, "red.global.add.u32 [%own], 1");

void empty_blocks(benchmark::State& state) {
  const auto blocks = static_cast<std::uint32_t>(state.range(0));
  run(state, ".version 8.0 .target sm_80 .address_size 64 .entry k() { ret; }",
      {.grid = {blocks, 1, 1}, .block = {128, 1, 1}});
  state.counters["each"] = seconds_for_each(blocks);
}
BENCHMARK(empty_blocks)->Arg(1)->Arg(70'000);

void allocate_touch_and_free(benchmark::State& state) {
  Machine machine;
  Memory& memory = machine.memory();
  while (state.KeepRunning()) {
    const Allocation& buffer = *memory.allocate(state.range(0));
    memory.fill(buffer.address, 1, 4);
    memory.fill(buffer.address + buffer.size - 4, 1, 4);
    memory.free(buffer);
  }
}
BENCHMARK(allocate_touch_and_free)->Arg(1 << 10)->Arg(std::int64_t{16} << 30);

}  // namespace
}  // namespace wf::sim
