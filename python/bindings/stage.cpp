// A staged case, as a Python executor sees it.
#include <algorithm>

#include "fuzz/cases/case/layout.hpp"
#include "fuzz/cases/draw/discarded.hpp"
#include "fuzz/cases/finding/unjudged.hpp"
#include "fuzz/worker/harness/refusal.hpp"
#include "fuzz/worker/harness/runner.hpp"
#include "fuzz/worker/harness/staged_case.hpp"
#include "python/bindings/bindings.hpp"

namespace wf::python {
namespace {

/// A copy stores every byte, so the simulator is told which of them the kernel had not.
void copy_bytes(std::byte* to, const std::byte* from, std::size_t count) {
  cudaMemcpy(to, from, count, cudaMemcpyDeviceToDevice);
  sim::Simulator* simulator = linked_simulator();
  if (simulator == nullptr || simulator->fault()) return;
  std::vector<sim::ByteState> states(count);
  if (simulator->byte_states(from, states)) return;
  for (std::size_t i = 0; i < count; ++i) {
    if (states[i] == sim::ByteState::unwritten) simulator->forget(to + i, 1);
  }
}

/// Fills a contiguous result from the tensor that the kernel has allocated.
void copy_result(const DeviceTensor& result, std::uintptr_t address, const Shape& strides) {
  if (result.size() == 0) return;
  auto* const to = static_cast<std::byte*>(result.pointer);
  const auto* const from = reinterpret_cast<const std::byte*>(address);
  const std::size_t width = size_of(result.dtype);
  if (is_contiguous(result.shape, {strides})) return copy_bytes(to, from, result.size() * width);
  const std::vector<std::int64_t> places = places_of(result.shape, {strides});
  for (std::size_t first = 0, end = 1; first < places.size(); first = end++) {
    while (end < places.size() && places[end] == places[end - 1] + 1) ++end;
    copy_bytes(to + first * width, from + places[first] * width, (end - first) * width);
  }
}

Finding make_finding(const std::string& kind, std::string message, std::string tensor,
                     std::string cause, std::string file, int line) {
  return {.kind = kind_named(kind).value(),
          .message = std::move(message),
          .place = {std::move(file), line},
          .tensor = std::move(tensor),
          .cause = std::move(cause)};
}

}  // namespace

void bind_stage(py::module_& module) {
  using py::arg;
  py::class_<Finding>(module, "Finding")
      .def(py::init(&make_finding), arg("kind"), arg("message"), arg("tensor") = "",
           arg("cause") = "", arg("file") = "", arg("line") = 0);

  module.def("limit_case", [](std::uint64_t steps, std::size_t bytes) {
    if (sim::Simulator* simulator = linked_simulator()) simulator->limit_case(steps, bytes);
  });
  module.def("limit_undefined_steps", [](std::uint64_t steps) {
    if (sim::Simulator* simulator = linked_simulator()) simulator->limit_undefined_steps(steps);
  });

  py::class_<DeviceTensor>(module, "DeviceTensor")
      .def("address",
           [](const DeviceTensor& tensor) {
             return reinterpret_cast<std::uintptr_t>(tensor.pointer);
           })
      .def("dtype", [](const DeviceTensor& tensor) { return name_of(tensor.dtype); })
      .def_readonly("shape", &DeviceTensor::shape)
      .def_readonly("strides", &DeviceTensor::strides)
      .def("copy_from", copy_result);

  constexpr auto borrowed = py::return_value_policy::reference;
  py::class_<StagedCase>(module, "Stage")
      .def("input", &StagedCase::input, borrowed)
      .def("output", &StagedCase::output, borrowed)
      .def("grad_output", &StagedCase::grad_output, borrowed)
      .def("grad_input", &StagedCase::grad_input, borrowed)
      .def("adopt",
           [](StagedCase& stage, const DeviceTensor& result, std::uintptr_t address) {
             return stage.adopt(result, reinterpret_cast<void*>(address));
           })
      .def("allow_overwriting", &StagedCase::allow_overwriting);
}

Executor executor_of(py::handle pass) {
  return [pass](Device& device) {
    auto* stage = dynamic_cast<StagedCase*>(&device);
    if (stage == nullptr) throw Unjudged("a Python target cannot be measured");
    const sim::Simulator* simulator = linked_simulator();
    const auto discard_if_over_limit = [&] {
      if (simulator != nullptr && simulator->is_over_limit())
        throw Discarded("the case takes too many instructions");
    };
    try {
      const py::object finding = call(pass, stage);
      if (!finding.is_none()) throw Refusal(finding.cast<Finding>());
    } catch (const Discarded&) {
      // PyTorch raises after a fault, which is no refusal.
      if (simulator != nullptr ? !simulator->fault() : cudaDeviceSynchronize() == cudaSuccess)
        throw;
    } catch (const std::exception&) {
      discard_if_over_limit();
      throw;
    }
    discard_if_over_limit();
    return cudaSuccess;
  };
}

}  // namespace wf::python
