#include "fuzz/supervise/mutation.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "fuzz/supervise/clock.hpp"
#include "fuzz/supervise/replay.hpp"

namespace wf {
namespace {

/// What one mutant may cost, in input elements, with a charge for each case: about a tenth of a
/// second of fuzzing.
constexpr std::int64_t budget_per_mutant = 120000;
constexpr std::int64_t cost_per_case = 200;
constexpr int min_cases_per_mutant = 8;

struct Probe {
  CaseRequest request;
  Choices choices;
  std::int64_t input_elements;
  std::vector<bool> reaches;
};

enum class Fate : std::uint8_t { killed, survived, unreached, cannot_run };

class Trial {
 public:
  Trial(const Subject& subject, std::uint64_t seed)
      : subject_(subject), server_(*subject.server), random_(seed) {}

  MutationScore run(const std::vector<std::filesystem::path>& corpus, double seconds) && {
    const Stopwatch clock;
    const Json listed = server_.ask(Json::object({{"op", "mutants"}}));
    const Json::Array& mutants = listed.at("mutants").items();
    score_.available = std::ssize(mutants);
    for (const auto& path : corpus) add_probe(path);

    std::vector<std::size_t> order(mutants.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    for (const std::size_t index : order) {
      if (interrupted() || (clock.seconds() > seconds && score_.total > 0)) break;
      const Fate fate = try_mutant(index);
      if (fate == Fate::cannot_run) continue;
      ++score_.total;
      if (fate == Fate::killed) {
        ++score_.killed;
        continue;
      }
      const Json::Array& mutant = mutants[index].items();
      score_.survivors.push_back({{mutant[0].text(), static_cast<int>(mutant[1].integer())},
                                  mutant[2].text(),
                                  fate == Fate::survived});
    }
    return std::move(score_);
  }

 private:
  void add_probe(const std::filesystem::path& path) {
    CaseRequest request = request_for(subject_, path);
    const CaseAnswer answer = server_.ask(request);
    if (answer.outcome.totals.cases == 0 || answer.outcome.finding) return;
    const Json bits =
        server_.ask(Json::object({{"op", "reached_mutants"}, {"count", score_.available}}));
    request.check_choices = false;
    Probe& probe = probes_.emplace_back(Probe{request, answer.choices, answer.input_elements});
    for (const char bit : bits.at("reached").text()) probe.reaches.push_back(bit == '1');
  }

  void apply(std::optional<std::size_t> index) {
    server_.ask(Json::object({{"op", "apply_mutant"}, {"index", index ? Json(*index) : Json{}}}));
  }

  /// The first choice, the size class, stays.
  CaseRequest variation(const Probe& probe) {
    CaseRequest request = probe.request;
    if (probe.choices.size() < 2) return request;
    Choices choices = probe.choices;
    for (std::size_t n = 1 + random_() % 6; n > 0; --n) {
      choices[1 + random_() % (choices.size() - 1)] = random_();
    }
    request.source = choices;
    request.max_input_elements = 4 * probe.input_elements + cost_per_case;
    return request;
  }

  Fate try_mutant(std::size_t index) {
    std::vector<const Probe*> reaching;
    for (const Probe& probe : probes_) {
      if (probe.reaches[index]) reaching.push_back(&probe);
    }
    if (reaching.empty()) return Fate::unreached;
    std::ranges::shuffle(reaching, random_);

    apply(index);
    std::int64_t spent = 0;
    for (std::size_t i = 0; spent < budget_per_mutant || i < min_cases_per_mutant; ++i) {
      const Probe& probe = *reaching[i % reaching.size()];
      const CaseRequest request = i < reaching.size() ? probe.request : variation(probe);
      const CaseAnswer answer = server_.ask(request);
      score_.cases += answer.outcome.totals.cases;
      spent += cost_per_case + answer.input_elements;
      if (!answer.outcome.unjudged.empty()) return Fate::cannot_run;
      if (!answer.outcome.finding) continue;
      // A variation may have met a bug that the kernel had all along.
      if (i < reaching.size()) return Fate::killed;
      apply(std::nullopt);
      if (!server_.ask(request).outcome.finding) return Fate::killed;
      apply(index);
    }
    return Fate::survived;
  }

  const Subject& subject_;
  Server& server_;
  std::mt19937_64 random_;
  std::vector<Probe> probes_;
  MutationScore score_;
};

}  // namespace

MutationScore score_mutants(const Subject& subject,
                            const std::vector<std::filesystem::path>& corpus, std::uint64_t seed,
                            double seconds) {
  return Trial(subject, seed).run(corpus, seconds);
}

}  // namespace wf
