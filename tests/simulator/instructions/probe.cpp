#include "tests/simulator/instructions/probe.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "simulator/device/machine.hpp"
#include "tests/hardware/recorder/forms.hpp"

namespace wf::sim::test {
namespace {

/// A machine with one module, whose kernel is `probe(in, out)`.
class Bench {
 public:
  explicit Bench(std::string text, Tier tier = Tier::compiled, const Conditions& conditions = {})
      : text_(std::move(text)), capability_(conditions.capability) {
    machine.tune(tuning_for(tier));
    machine.begin_case(conditions.schedule);
    module_ = &machine.load(text_);
  }

  /// Gives the address of `out`.
  std::uint64_t launch(std::uint32_t warps, std::span<const std::byte> input,
                       std::size_t out_bytes) {
    const std::uint64_t in = machine.memory().allocate(2 * input.size())->address;
    const std::uint64_t out = machine.memory().allocate(out_bytes)->address;
    machine.memory().write(in, input.data(), input.size());
    const void* const arguments[] = {&in, &out};
    machine.launch({.kernel = machine.kernel(*module_, "probe"),
                    .grid = {warps, 1, 1},
                    .block = {32, 1, 1},
                    .arguments = arguments,
                    .capability = capability_});
    return out;
  }

 private:
  std::string text_;
  unsigned capability_;
  Module* module_ = nullptr;

 public:
  Machine machine;
};

std::string warp_module(std::string_view statements) {
  return fmt::format(R"(.version 9.0 .target sm_100a .address_size 64
    .func callee() {{ ret; }}
    .entry probe(.param .u64 in_address, .param .u64 out_address) {{
      .reg .b64 in, out, d<16>; .reg .b32 lane, r<64>;
      ld.param.u64 in, [in_address]; ld.param.u64 out, [out_address]; mov.u32 lane, %laneid;
      {}
      ret;
    }})",
                     statements);
}

}  // namespace

Words run_form(std::string_view name, Words operands, Tier tier) {
  const recorder::Form& form = recorder::form_named(name);
  if (operands.size() % form.sources.size() != 0) throw std::invalid_argument("operand count");
  const std::size_t cases = operands.size() / form.sources.size();
  const std::size_t warps = (cases + 31) / 32;
  operands.resize(32 * warps * form.sources.size());

  Bench bench(recorder::probe_module(form, "sm_100a"), tier);
  const std::uint64_t out = bench.launch(warps, std::as_bytes(std::span(operands)), 256 * warps);
  if (const auto& fault = bench.machine.fault()) throw std::runtime_error(fault->message);
  Words results(cases);
  bench.machine.memory().read(out, results.data(), 8 * cases);
  return results;
}

WarpRun run_warp(std::string_view statements, const std::vector<std::uint32_t>& words,
                 std::size_t out_words, const Conditions& conditions) {
  Bench bench(warp_module(statements), Tier::compiled, conditions);
  const std::uint64_t out = bench.launch(1, std::as_bytes(std::span(words)), 4 * out_words);
  WarpRun run{std::vector<std::uint32_t>(out_words), std::vector<ByteState>(4 * out_words),
              bench.machine.fault()};
  bench.machine.memory().read(out, run.out.data(), 4 * out_words);
  bench.machine.memory().byte_states(out, run.states);
  return run;
}

std::vector<std::string> unsupported_in(std::string_view statements) {
  return Bench(warp_module(statements)).machine.unsupported();
}

}  // namespace wf::sim::test
