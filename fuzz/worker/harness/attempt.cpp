#include "fuzz/worker/harness/attempt.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/cases/case/case_text.hpp"
#include "fuzz/cases/draw/discarded.hpp"
#include "fuzz/cases/finding/fault.hpp"
#include "fuzz/cases/finding/unjudged.hpp"
#include "fuzz/worker/harness/refusal.hpp"
#include "fuzz/worker/harness/runner.hpp"
#include "fuzz/worker/harness/sampled_results.hpp"
#include "fuzz/worker/harness/sequence.hpp"

namespace wf {
namespace {

/// The errors by which a device reports a fault.
std::optional<Kind> fault_kind(cudaError_t error) {
  switch (error) {
    case cudaErrorIllegalAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorHardwareStackError: return Kind::out_of_bounds;
    case cudaErrorMisalignedAddress: return Kind::misaligned;
    case cudaErrorAssert:
    case cudaErrorIllegalInstruction:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure: return Kind::device_assert;
    case cudaErrorLaunchTimeout: return Kind::hang;
    case cudaErrorInvalidConfiguration:
    case cudaErrorLaunchOutOfResources:
    case cudaErrorCooperativeLaunchTooLarge: return Kind::invalid_launch;
    default: return std::nullopt;
  }
}

/// The errors that are about the machine, not the kernel.
bool is_environmental(cudaError_t error) {
  return error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion ||
         error == cudaErrorJitCompilerNotFound || error == cudaErrorInsufficientDriver ||
         error == cudaErrorNoDevice || error == cudaErrorDevicesUnavailable ||
         error == cudaErrorSystemDriverMismatch || error == cudaErrorCallRequiresNewerDriver ||
         error == cudaErrorJitCompilationDisabled || error == cudaErrorInvalidPtx ||
         error == cudaErrorMemoryAllocation || error == cudaErrorECCUncorrectable;
}

std::string describe(cudaError_t error) {
  return fmt::format("{} ({})", cudaGetErrorName(error), cudaGetErrorString(error));
}

class Passes {
 public:
  Passes(DeviceMemory& memory, const PreparedCase& prepared, Poison poison, const Attempt* earlier,
         std::optional<Watch> watch)
      : checker_(memory.checker()),
        prepared_(prepared),
        oracle_(prepared.oracle()),
        earlier_(earlier),
        device_(memory, prepared.test(), oracle_, poison, std::move(watch)) {}

  Attempt run() && {
    const Executor forward = [this](Device& device) {
      const Executor& once = prepared_.variant().forward;
      const Sequence& sequence = prepared_.test().sequence;
      const bool repeats = sequence.calls > 1 && !oracle_.rejection() && !prepared_.is_giant();
      return repeats ? run_sequence(device_, sequence, once) : once(device);
    };
    // A wrong value ranks below anything else that backward may do, so backward still runs.
    if (run_pass("forward", forward) && !oracle_.rejection()) {
      std::optional<Finding> mismatch = judge_results();
      if (prepared_.has_backward() && !(mismatch && prepared_.is_giant())) {
        device_.begin_backward();
        if (run_pass("backward", prepared_.variant().backward) && !mismatch)
          mismatch = judge_results();
      }
      Outcome& outcome = attempt_.outcome;
      if (!outcome.finding && outcome.unjudged.empty()) outcome.finding = std::move(mismatch);
    }
    for (const Operand& operand : device_.operands()) {
      if (operand.role == Role::input && operand.used && !prepared_.is_generated()) {
        attempt_.used_inputs.push_back(operand.name);
      }
    }
    return std::move(attempt_);
  }

 private:
  /// Whether the pass left results to judge.
  bool run_pass(std::string_view pass, const Executor& launch) {
    cudaError_t returned = cudaSuccess;
    std::optional<Finding> finding;
    std::optional<Finding> refused;
    try {
      returned = launch(device_);
    } catch (const BadCase&) {
      throw;
    } catch (const Discarded&) {
      throw;
    } catch (const Unjudged&) {
      throw;
    } catch (const Refusal& refusal) {
      returned = cudaErrorInvalidValue;
      if (!oracle_.rejection()) refused = refusal.finding;
    } catch (const std::exception& error) {
      finding = {Kind::host_crash, fmt::format("{} threw an exception: {}", pass, error.what())};
    }
    const cudaError_t ended = device_.finish_pass();

    Outcome& outcome = attempt_.outcome;
    const sim::Simulator* simulator = linked_simulator();
    if (prepared_.is_large()) discard_unless_telling(pass, returned, finding);
    if (simulator != nullptr && simulator->fault()) {
      Outcome fault = Outcome::of(*simulator->fault());
      outcome.unjudged = std::move(fault.unjudged);
      if (checker_ != nullptr) finding = std::move(fault.finding);
    } else if (is_environmental(returned) || is_environmental(ended)) {
      outcome.unjudged = describe(is_environmental(ended) ? ended : returned);
    }
    if (!outcome.unjudged.empty()) return false;
    if (oracle_.rejection() && !oracle_.demands_refusal()) {
      outcome.finding = trespass(finding ? finding : device_fault(pass, returned, ended));
      return false;
    }

    if (!finding) finding = device_fault(pass, returned, ended);
    if (!finding) {
      std::optional<Finding> stray = device_.stray_change();
      if (!stray || stray->kind != Kind::out_of_bounds)
        finding = refused ? refused : wrong_status(pass, returned, ended);
      if (!finding) finding = std::move(stray);
    }
    if (!finding && !oracle_.rejection() && !is_sampled()) {
      if (device_.result_role() == Role::output && oracle_.has_check()) run_check();
      finding = unwritten_result();
      if (!finding) finding = undefined_result();
    }
    outcome.finding = std::move(finding);
    return !outcome.finding;
  }

  /// Whether the pass's results are known, or were computed, only in part.
  [[nodiscard]] bool is_sampled() const {
    const sim::Simulator* simulator = linked_simulator();
    return prepared_.is_giant() &&
           (oracle_.is_partial() || device_.result_role() != Role::output ||
            (simulator != nullptr && !simulator->sample().launches.empty()));
  }

  /// A launcher may refuse a large case, and most faults may come of what was left out of a giant.
  void discard_unless_telling(std::string_view pass, cudaError_t returned,
                              const std::optional<Finding>& thrown) const {
    const sim::Simulator* simulator = linked_simulator();
    if (simulator != nullptr && simulator->fault()) {
      const Outcome fault = Outcome::of(*simulator->fault());
      if (!fault.finding) throw Discarded(fault.unjudged);
      if (prepared_.is_giant() && !counts_in_giant(fault.finding->kind))
        throw Discarded("a sample of blocks cannot tell: " + fault.finding->message);
    } else if (!oracle_.rejection() &&
               (thrown || (returned != cudaSuccess && !fault_kind(returned)))) {
      throw Discarded(fmt::format("{} refuses so large a case", pass));
    }
  }

  /// What counts where the kernel need not refuse an invalid case. It may assert, race or hang.
  [[nodiscard]] std::optional<Finding> trespass(std::optional<Finding> finding) const {
    if (!finding) finding = device_.stray_change();
    constexpr std::array kinds{Kind::out_of_bounds, Kind::misaligned, Kind::uninitialized,
                               Kind::host_crash};
    if (!finding || std::ranges::count(kinds, finding->kind) == 0) return std::nullopt;
    mark_invalid_input(*finding, oracle_.rejection().value_or(""));
    return finding;
  }

  static std::optional<Finding> device_fault(std::string_view pass, cudaError_t returned,
                                             cudaError_t ended) {
    for (const cudaError_t error : {ended, returned}) {
      if (const auto kind = fault_kind(error)) {
        return Finding{*kind, fmt::format("{} ended in {}", pass, describe(error))};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Finding> wrong_status(std::string_view pass, cudaError_t returned,
                                                    cudaError_t ended) const {
    const cudaError_t error = returned != cudaSuccess ? returned : ended;
    const auto& rejection = oracle_.rejection();
    std::string message;
    if (!rejection && error != cudaSuccess) {
      message = fmt::format("the case is valid, but {} gave {}", pass, describe(error));
    } else if (!rejection && device_.refused()) {
      message = fmt::format("the case is valid, but {} set the status word", pass);
    } else if (rejection && error == cudaSuccess && !device_.refused()) {
      message = fmt::format("{} accepted a case that the reference refuses: {}", pass, *rejection);
    } else if (rejection && error != cudaSuccess && error != cudaErrorInvalidValue) {
      message = fmt::format("{} gave {}, not cudaErrorInvalidValue, for an invalid case: {}", pass,
                            describe(error), *rejection);
    }
    if (message.empty()) return std::nullopt;
    return Finding{Kind::wrong_status, message};
  }

  void run_check() {
    Tensors results;
    for (const Operand& operand : device_.operands()) {
      if (operand.role == Role::output)
        results.push_back({operand.name, operand.buffer->downloaded()});
    }
    failed_check_ = oracle_.check(results);
  }

  /// Leaves out the elements that are no part of the result.
  void drop_ignored(const Operand& operand, std::vector<std::int64_t>& elements) const {
    if (operand.role != Role::output) return;
    std::erase_if(elements,
                  [&](std::int64_t element) { return oracle_.ignores(operand.name, element); });
  }

  std::optional<Finding> unwritten_result() {
    for (const Operand& operand : device_.operands()) {
      if (operand.role != device_.result_role() || !operand.poisoned) continue;
      std::vector<std::int64_t> elements = operand.buffer->unwritten();
      drop_ignored(operand, elements);
      const DeviceTensor& view = operand.buffer->view();
      if (checker_ == nullptr && !elements.empty()) {
        if (earlier_ == nullptr) {
          attempt_.poisoned[view.name] = std::move(elements);
          continue;
        }
        const auto before = earlier_->poisoned.find(view.name);
        std::erase_if(elements, [&](std::int64_t element) {
          return before == earlier_->poisoned.end() ||
                 !std::ranges::binary_search(before->second, element);
        });
      }
      if (elements.empty()) continue;
      return Finding{.kind = Kind::unwritten_output,
                     .message = fmt::format("{} was never stored   ({} of {} unwritten)",
                                            element_name(view.name, view.shape, elements.front()),
                                            elements.size(), view.size()),
                     .tensor = view.name};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Finding> undefined_result() const {
    for (const Operand& operand : device_.operands()) {
      if (operand.role != device_.result_role()) continue;
      std::vector<std::int64_t> elements = operand.buffer->undefined();
      drop_ignored(operand, elements);
      if (elements.empty()) continue;
      const DeviceTensor& view = operand.buffer->view();
      Finding finding =
          to_finding(checker_->explain_undefined(operand.buffer->undefined_byte(elements.front())));
      finding.message =
          fmt::format("{} comes from memory that was never written\n{}",
                      element_name(view.name, view.shape, elements.front()), finding.message);
      return finding;
    }
    return std::nullopt;
  }

  std::optional<Finding> judge_results() {
    if (failed_check_) return to_finding(*failed_check_);
    Totals& totals = attempt_.outcome.totals;
    for (const Operand& operand : device_.operands()) {
      if (operand.role != device_.result_role()) continue;
      if (is_sampled()) {
        if (checker_ == nullptr || !operand.buffer->is_giant()) continue;
        Tally& tally = operand.role == Role::output ? totals.outputs : totals.gradients;
        if (auto finding = judge_sample(*checker_, prepared_, operand, tally)) return finding;
        continue;
      }
      const Tensor got = operand.buffer->downloaded();
      auto mismatch = operand.role == Role::output
                          ? oracle_.judge_output(operand.name, got, totals.outputs)
                          : oracle_.judge_gradient(operand.name, got, totals.gradients);
      if (mismatch) return to_finding(std::move(*mismatch));
    }
    return std::nullopt;
  }

  sim::Simulator* checker_;
  const PreparedCase& prepared_;
  Expectation& oracle_;
  const Attempt* earlier_;
  StagedCase device_;
  Attempt attempt_;
  std::optional<Mismatch> failed_check_;
};

}  // namespace

Attempt attempt_case(DeviceMemory& memory, const PreparedCase& prepared, Poison poison,
                     const Attempt* earlier, std::optional<Watch> watch) {
  return Passes(memory, prepared, poison, earlier, std::move(watch)).run();
}

}  // namespace wf
