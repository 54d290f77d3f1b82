#include "fuzz/worker/loop/fuzzer.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "core/recycling.hpp"
#include "fuzz/cases/case/case_text.hpp"
#include "fuzz/protocol/case_history.hpp"
#include "fuzz/worker/loop/comparison_feedback.hpp"
#include "fuzz/worker/loop/ending.hpp"
#include "fuzz/worker/loop/mutator.hpp"
#include "fuzz/worker/loop/requests.hpp"

namespace wf::fuzzer {
namespace {

/// After this many, the generator is taken to give no case at all.
constexpr std::int64_t max_discards_in_a_row = 20000;

class Fuzzer;

/// Never destroyed, since the CUDA runtime may be gone by then.
Fuzzer* instance = nullptr;

class Fuzzer {
 public:
  Fuzzer(WorkerFlags flags, const Channel* supervisor, OnComparison& hook)
      : worker_(std::move(flags)),
        supervisor_(supervisor),
        hook_(hook),
        prepared_(worker_.prepared(worker_.flags().variant)),
        mutator_(worker_.target().reference == nullptr),
        unseen_(worker_.flags().settings.counters.size(), 0xff) {
    // Only a supervisor can tell a finding from the death of a large case, or from what a launcher
    // has kept of another device.
    mutator_.draws_large_cases = supervised() && linked_simulator() != nullptr &&
                                 worker_.flags().settings.checks && worker_.target().has_giants &&
                                 !worker_.state().shuns_large_cases;
    if (!supervised() && !worker_.flags().serve) prepared_.devices.clear();
    if (!worker_.flags().history.empty()) {
      history_ = map_file<CaseHistory>(worker_.flags().history);
      history_->clear();
    }
  }

  Worker& worker() { return worker_; }

  std::size_t mutate(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed) {
    const auto proposal = mutator_.may_steer() ? comparisons_.next_proposal() : std::nullopt;
    if (!proposal || proposal->size() > buffer.size()) return mutator_.mutate(buffer, size, seed);
    std::ranges::copy(*proposal, buffer.begin());
    return proposal->size();
  }

  bool test(std::span<const std::uint8_t> choices) {
    WorkerState& state = worker_.state();
    if (state.stop || (state.case_limit > 0 && state.totals.cases >= state.case_limit))
      end(Exit::clean);
    state.input_hash = std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(choices.data()), choices.size()});
    if (state.avoids_current_input()) return false;
    state.set_choices(choices);
    const std::optional large = StretchChoices::of(choices);
    const bool is_small = !choices.empty() && size_class_of(choices.front()) == 0;
    const bool is_traced =
        worker_.flags().comparisons && !large && comparisons_.wants_trace(is_small);
    prepared_.steering.keeps_drawn = is_traced;
    auto ended = worker_.generate(prepared_, choices);
    const bool has_run = !ended;
    const Outcome outcome = ended       ? std::move(*ended)
                            : is_traced ? run_traced()
                                        : worker_.run(prepared_, !supervised());
    const sim::Simulator* simulator = linked_simulator();
    const std::uint64_t steps = simulator == nullptr || !has_run ? 0 : simulator->steps();
    const Case& test = prepared_.test();
    if (large) mutator_.record_large(large->reach, has_run, steps);
    if (!large && has_run) mutator_.record(test.choices, test.input_elements(), steps);
    discards_in_a_row_ = outcome.discarded.empty() ? 0 : discards_in_a_row_ + 1;
    if (discards_in_a_row_ == max_discards_in_a_row) give_up({.unjudged = why_no_case()});
    if (!outcome.discarded.empty()) return false;
    if (!outcome.error.empty() || !outcome.unjudged.empty()) give_up(outcome);

    if (outcome.finding) report(outcome);
    if (outcome.finding || large) return false;
    if (history_) history_->add(test.choices);
    // A big case joins the corpus only for a new edge, not for new counts: it slows every start.
    if (count_new_edges() == 0) return size_class_of(test.choices.front()) == 0;
    comparisons_.trace_sooner();
    return true;
  }

  /// For an end that is not this class's doing: libFuzzer's limits, or a death in a case.
  void ending() {
    const WorkerState& state = worker_.state();
    if (supervised()) {
      return send_last(state.phase == Phase::idle ? std::optional(Exit::clean) : std::nullopt);
    }
    if (state.phase != Phase::idle) return;
    fmt::print(stderr, "warpfuzz: {} cases, {} of {} elements judged\n", state.totals.cases,
               state.totals.judged_elements(),
               state.totals.outputs.elements + state.totals.gradients.elements);
    if (state.totals.cases == 0 && state.discarded >= telling_attempts)
      leave(Exit::unjudged, why_no_case());
  }

  [[nodiscard]] bool supervised() const { return supervisor_ != nullptr; }

 private:
  Outcome run_traced() {
    // Kernels would take too long over a large case, and launchers do not.
    const bool is_small = prepared_.test().input_elements() <= size_classes[1].budget;
    sim::Simulator* simulator = is_small ? linked_simulator() : nullptr;
    if (simulator != nullptr)
      simulator->trace_comparisons(
          [&](const sim::Comparison& seen) { comparisons_.observe(seen); });
    hook_ = [](std::uintptr_t site, std::int64_t value, std::int64_t constant) {
      instance->comparisons_.observe(
          {site, static_cast<long double>(value), static_cast<long double>(constant)});
    };
    Outcome outcome = worker_.run(prepared_, !supervised());
    hook_ = nullptr;
    if (simulator != nullptr) simulator->trace_comparisons(nullptr);
    comparisons_.propose(prepared_.test().choices, prepared_.steering.drawn);
    return outcome;
  }

  std::string why_no_case() {
    return fmt::format("the generator discarded {} cases in a row: {}", discards_in_a_row_,
                       worker_.state().last_discard.data());
  }

  void send(const Outcome& outcome) {
    Incident incident{outcome, worker_.state().choices(), worker_.state().totals.cases};
    if (outcome.finding) incident.test = prepared_.test();
    if (outcome.finding && history_) incident.history = history_->cases();
    supervisor_->send(encode(Notice{.incident = std::move(incident)}));
  }

  /// A process that is dying has no `status`, and sends only its coverage.
  void send_last(std::optional<Exit> status) {
    Notice notice{.last_lines = LineCoverage::of(linked_simulator())};
    if (status) notice.exit = {worker_.state().totals.cases, *status};
    supervisor_->send(encode(notice));
  }

  [[noreturn]] void end(Exit status, std::string_view message = {}) {
    if (supervised()) send_last(status);
    leave(status, message);
  }

  [[noreturn]] void give_up(const Outcome& outcome) {
    if (supervised()) send(outcome);
    end(outcome.error.empty() ? Exit::unjudged : Exit::bad_input, outcome.error + outcome.unjudged);
  }

  void report(const Outcome& outcome) {
    if (!supervised()) {
      Finding finding = *outcome.finding;
      finding.case_text = to_text(prepared_.test());
      fmt::print(stderr, "\n{}\n", to_text(finding));
      std::abort();  // libFuzzer then saves the input.
    }
    if (worker_.state().count_finding(outcome.finding->signature())) send(outcome);
    if (!worker_.flags().keep_going || worker_.runner().context_lost()) end(Exit::finding);
  }

  /// Nearly every case has none, which the first loop finds out in vector code.
  std::int64_t count_new_edges() {
    const std::span<const std::uint8_t> counters = worker_.flags().settings.counters;
    std::uint8_t any = 0;
    for (std::size_t i = 0; i < counters.size(); ++i) any |= counters[i] & unseen_[i];
    if (any == 0) return 0;

    std::int64_t count = 0;
    for (std::size_t i = 0; i < counters.size(); ++i) {
      if (counters[i] != 0 && std::exchange(unseen_[i], 0) != 0) ++count;
    }
    edges_ += count;
    worker_.state().device_edges = std::max(worker_.state().device_edges, edges_);
    return count;
  }

  Worker worker_;
  const Channel* supervisor_;  ///< Null for a program that runs by itself.
  OnComparison& hook_;
  Mapped<CaseHistory> history_;
  PreparedCase& prepared_;
  Mutator mutator_;
  ComparisonFeedback comparisons_;
  std::vector<std::uint8_t> unseen_;  ///< All ones for each counter that no case has hit.
  std::int64_t edges_ = 0;
  std::int64_t discards_in_a_row_ = 0;
};

}  // namespace

void initialize(std::span<char* const> arguments, std::span<std::uint8_t> extra_counters,
                OnComparison& hook) {
  recycle_small_blocks();
  const Channel* channel = nullptr;
  try {
    WorkerFlags flags = WorkerFlags::parse(arguments);
    if (flags.device_coverage) flags.settings.counters = extra_counters;
    if (flags.serve || flags.supervised) channel = new Channel;
    instance = new Fuzzer(std::move(flags), channel, hook);
  } catch (const std::exception& error) {
    leave(Exit::bad_input, error.what());
  }
  if (channel == nullptr || !instance->worker().flags().serve) return;
  serve(instance->worker(), *channel);
  leave(Exit::clean);
}

bool test_one_input(std::span<const std::uint8_t> choices) {
  // Not sooner, since libFuzzer sets its own hooks after `initialize`.
  [[maybe_unused]] static const bool hooked = [] {
    before_ending([] { instance->ending(); });
    if (instance->supervised()) end_with_sanitizers();
    return true;
  }();
  return instance->test(choices);
}

std::size_t mutate(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed) {
  return instance->mutate(buffer, size, seed);
}

}  // namespace wf::fuzzer
