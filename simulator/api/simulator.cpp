// The `Simulator` interface, through which a harness takes charge of the runtime.
#include "warpfuzz/simulator.hpp"

#include <algorithm>
#include <iterator>

#include "simulator/analysis/mutations.hpp"
#include "simulator/api/errors.hpp"
#include "simulator/api/missing_calls.hpp"
#include "simulator/device/context.hpp"

namespace wf::sim {
namespace {

class RuntimeSimulator final : public Simulator {
 public:
  void configure(const Settings& settings) override { context_.configure(settings); }
  void begin_case(const Schedule& schedule) override {
    context_.begin_case(schedule);
    last_error = cudaSuccess;
  }

  void limit_case(std::uint64_t steps, std::size_t bytes) override {
    machine_.limit_steps(steps);
    context_.allocator.max_bytes = bytes;
  }
  void limit_undefined_steps(std::uint64_t steps) override {
    machine_.limit_undefined_steps(steps);
  }
  [[nodiscard]] bool is_over_limit() const override { return machine_.is_over_limit(); }
  void sample_case(std::uint64_t elements) override { context_.sampler.begin_case(elements); }
  [[nodiscard]] const Sample& sample() const override { return context_.sampler.sample(); }

  std::vector<std::string> devices() override {
    return DeviceModel::names_for(context_.registry.needs(false));
  }

  [[nodiscard]] const std::optional<Fault>& fault() const override { return context_.fault(); }
  [[nodiscard]] std::vector<std::string> notes() const override { return machine_.notes(); }
  [[nodiscard]] std::vector<SpecialOrigin> special_origins() const override {
    return machine_.special_origins();
  }
  void trace_comparisons(std::function<void(const Comparison&)> tell) override {
    machine_.trace_comparisons(std::move(tell));
  }
  [[nodiscard]] std::uint64_t steps() const override {
    // An op on undefined values goes lane by lane, and takes about as long as this many others.
    constexpr std::uint64_t undefined_weight = 30;
    return machine_.steps() + undefined_weight * machine_.undefined_steps();
  }

  void name(const void* allocation, std::string_view name) override {
    if (const Allocation* found = memory_.find(address_of(allocation))) memory_.name(*found, name);
  }
  void repeat(void* device, std::size_t bytes, std::span<const std::byte> period) override {
    memory_.repeat(address_of(device), bytes, period);
  }
  void forget(const void* device, std::size_t bytes) override {
    if (bytes > 0) memory_.forget(address_of(device), bytes);
  }
  void read(const void* device, std::span<std::byte> bytes) const override {
    memory_.read(address_of(device), bytes.data(), bytes.size());
  }
  bool byte_states(const void* device, std::span<ByteState> states) const override {
    return states.empty() || memory_.byte_states(address_of(device), states);
  }
  [[nodiscard]] std::uint64_t stored_bytes(const void* device) const override {
    return memory_.stored_bytes(address_of(device));
  }
  [[nodiscard]] Fault explain_undefined(const void* device) const override {
    return memory_.explain_undefined(address_of(device));
  }
  void watch(const void* device) override { machine_.watch(address_of(device)); }
  [[nodiscard]] Place watched_store() const override { return machine_.watched_store(); }

  std::vector<std::string> unsupported() override {
    std::vector<std::string> all = missing_calls_in_program();
    try {
      context_.registry.load_counted();
      std::ranges::move(machine_.unsupported(), std::back_inserter(all));
    } catch (const ptx::ParseError& error) {
      all.emplace_back(error.what());
    } catch (const NotModelled& problem) {
      all.emplace_back(problem.what());
    }
    return all;
  }

  std::vector<LineCoverage> line_coverage() override {
    context_.registry.load_counted();
    return machine_.line_coverage();
  }
  [[nodiscard]] std::vector<Traffic> traffic() const override { return machine_.traffic(); }

  std::vector<Mutant> mutants() override {
    if (mutations_.empty()) {
      for (const Module* module : context_.registry.load_counted()) {
        std::ranges::move(mutations_of(*module), std::back_inserter(mutations_));
      }
    }
    std::vector<Mutant> all;
    std::ranges::transform(mutations_, std::back_inserter(all), &Mutation::mutant);
    return all;
  }

  void apply_mutant(std::optional<std::size_t> index) override {
    if (index && mutations_.empty()) mutants();
    machine_.patch(index ? std::optional(mutations_.at(*index).patch) : std::nullopt);
  }

  [[nodiscard]] bool reached(std::size_t mutant) const override {
    const Patch& patch = mutations_.at(mutant).patch;
    return machine_.reached(*patch.module, patch.function, patch.instruction);
  }

 private:
  Context& context_ = Context::instance();
  Machine& machine_ = context_.machine;
  Memory& memory_ = machine_.memory();
  std::vector<Mutation> mutations_;
};

}  // namespace
}  // namespace wf::sim

wf::sim::Simulator* warpfuzz_simulator() {
  // Never destroyed, like the runtime: exit handlers ask for coverage.
  static auto* const simulator = new wf::sim::RuntimeSimulator;
  return simulator;
}
