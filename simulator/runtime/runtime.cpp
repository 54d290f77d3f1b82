#include "simulator/runtime/runtime.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "simulator/runtime/host_place.hpp"

namespace wf::sim {
namespace {

/// An ordinary program's kernels may be far longer than a fuzzer's cases.
constexpr std::uint64_t standalone_step_budget = std::uint64_t{1} << 27;

cudaError_t error_for(FaultKind kind) {
  switch (kind) {
    case FaultKind::out_of_bounds: return cudaErrorIllegalAddress;
    case FaultKind::misaligned: return cudaErrorMisalignedAddress;
    case FaultKind::device_assert: return cudaErrorAssert;
    case FaultKind::hang: return cudaErrorLaunchTimeout;
    default: return cudaErrorLaunchFailure;
  }
}

std::string describe_work(const StreamOrder::Work& work, const Place& place, StreamOrder::Use use) {
  const char* verb = use == StreamOrder::Use::read    ? "reads"
                     : use == StreamOrder::Use::write ? "writes"
                                                      : "updates";
  return fmt::format("{} on {}{} {}", work.name, describe_stream(work.stream_number),
                     place.line > 0 ? fmt::format(" ({}:{})", place.file, place.line) : "", verb);
}

Fault stream_fault(const StreamOrder::Work& work, const StreamOrder::Conflict& conflict,
                   const Allocation& allocation) {
  Fault fault{.kind = FaultKind::stream,
              .place = host_place(work.caller),
              .other = host_place(conflict.earlier.caller)};
  fault.message = fmt::format(
      "{} bytes {} to {} of {}\n{} them too, and no event or synchronization puts it first",
      describe_work(work, fault.place, conflict.later.use),
      conflict.later.begin - allocation.address, conflict.later.end - allocation.address - 1,
      allocation.describe(), describe_work(conflict.earlier, fault.other, conflict.earlier_use));
  return fault;
}

}  // namespace

thread_local cudaError_t Runtime::last_error = cudaSuccess;

Runtime& Runtime::instance() {
  static auto* const runtime = new Runtime;
  return *runtime;
}

void Runtime::apply(const Settings& settings) {
  device = DeviceModel::parse(settings.device);
  machine.configure(settings);
  checks_ = settings.checks;
  started_ = true;
}

void Runtime::configure(const Settings& settings) {
  apply(settings);
  if (standalone_) machine.tune({});
  standalone_.reset();
}

void Runtime::begin_case(std::uint64_t schedule_seed) {
  if (!started_ || standalone_) configure({});
  machine.begin_case(schedule_seed);
  streams.order.host_waits_for_all();
  last_error = kernel_error_ = sticky_error_ = cudaSuccess;
}

void Runtime::start() {
  if (started_) return;
  try {
    apply(Standalone::settings());
  } catch (const std::invalid_argument& problem) {
    Standalone::refuse(problem.what());
  }
  machine.tune({.step_budget = standalone_step_budget});
  standalone_.emplace();
}

void Runtime::reset_device() {
  streams.order.host_waits_for_all();
  streams.destroy_all();
  Memory& memory = machine.memory();
  for (const Allocation* allocation : memory.live()) {
    if (!registry.is_variable(*allocation)) memory.free(*allocation);
  }
  registry.reset();
  limits.clear();
  last_error = kernel_error_ = sticky_error_ = cudaSuccess;
}

void Runtime::deliver() {
  if (!standalone_) return;
  standalone_->noted(machine.notes());
  if (machine.fault()) Standalone::fail(*machine.fault());
}

void Runtime::report(Fault fault) {
  if (machine.fault()) return;
  if (fault.place.line == 0) fault.place = host_place(call.return_address);
  machine.report(std::move(fault));
  deliver();
}

void Runtime::launch(const Launch& launch) {
  if (standalone_) standalone_->launched();
  if (!machine.launch(launch) && kernel_error_ == cudaSuccess) {
    kernel_error_ = error_for(machine.fault()->kind);
  }
  const std::string output = machine.take_output();
  if (!output.empty()) std::fwrite(output.data(), 1, output.size(), stdout);
  deliver();
}

bool Runtime::checks_streams() const {
  // Without a harness, a stream that is made only after this launch can still race with it.
  return checks_ && (standalone_ || streams.ever_concurrent());
}

void Runtime::submit(const Stream& stream, std::string_view name,
                     std::span<const StreamOrder::Range> ranges) {
  if (!checks_streams()) return;
  const StreamOrder::Work work{name, call.return_address, stream.number};
  // A suppressed conflict must not hide another.
  for (const StreamOrder::Conflict& conflict : streams.order.submit(stream.id, work, ranges)) {
    const Allocation* allocation = machine.memory().find(conflict.later.begin);
    if (allocation && !machine.fault()) report(stream_fault(work, conflict, *allocation));
  }
}

void Runtime::wait_for(const StreamOrder::Clock& mark) {
  streams.order.host_waits(mark);
  sticky_error_ = kernel_error_;
}

void Runtime::wait_for_all() {
  streams.order.host_waits_for_all();
  sticky_error_ = kernel_error_;
}

cudaError_t Runtime::fail_call() {
  try {
    throw;
  } catch (const ApiError& error) {
    last_error = error.code;
  } catch (const std::bad_alloc&) {
    last_error = cudaErrorMemoryAllocation;
  } catch (const std::exception& problem) {
    report({FaultKind::unsupported, fmt::format("{}: {}", call.name, problem.what())});
    last_error = cudaErrorNotSupported;
  }
  if (standalone_) {
    const Place place = host_place(call.return_address);
    machine.note(
        fmt::format("{} returned {}{}", call.name, cudaGetErrorName(last_error),
                    place.line > 0 ? fmt::format(" at {}:{}", place.file, place.line) : ""));
    deliver();
  }
  return last_error;
}

}  // namespace wf::sim
