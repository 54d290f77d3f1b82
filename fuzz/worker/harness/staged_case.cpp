#include "fuzz/worker/harness/staged_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/giants.hpp"
#include "fuzz/cases/case/case_text.hpp"
#include "fuzz/cases/case/layout.hpp"
#include "fuzz/cases/draw/discarded.hpp"

namespace wf {
namespace {

Tensor zeros(DType dtype, const Shape& shape, bool is_giant) {
  return is_giant ? Tensor(dtype, {1}).repeated_to(shape) : Tensor(dtype, shape);
}

}  // namespace

StagedCase::StagedCase(DeviceMemory& memory, const Case& test, const Expectation& oracle,
                       Poison poison, std::optional<Watch> watch)
    : memory_(memory),
      test_(test),
      oracle_(oracle),
      poison_(poison),
      is_giant_(giants::any_in(test.inputs)),
      watch_(std::move(watch)) {
  operands_.reserve(2 * (test.inputs.size() + oracle.outputs().size()));
  stage_inputs();
  for (const auto& [name, dtype, shape] : oracle.outputs()) {
    stage_result(Role::output, name, dtype, shape);
  }
  memory_.settle();
}

StagedCase::~StagedCase() {
  cudaDeviceSynchronize();
  // A launcher that threw may have left an error, which the next case must not inherit.
  cudaGetLastError();
  memory_.release();
}

Operand* StagedCase::lookup(Role role, std::string_view name) {
  const auto found = std::ranges::find_if(operands_, [&](const Operand& operand) {
    return operand.role == role && operand.name == name;
  });
  return found == operands_.end() ? nullptr : &*found;
}

Buffer* StagedCase::stage(const std::string& name, const Tensor& values) {
  Buffer& buffer = buffers_.emplace_back(memory_, name, values.dtype(), values.shape(),
                                         values.layout(), poison_, values.repeats());
  buffer.set(values);
  buffer.upload();
  return &buffer;
}

Buffer* StagedCase::alias_of(Role role, const std::string& name, DType dtype, const Shape& shape) {
  const bool gradient = role == Role::grad_input;
  const auto& aliases = (gradient ? test_.grads : test_.outputs).aliases;
  const auto alias = aliases.find(name);
  if (alias == aliases.end()) return nullptr;
  const Operand* on = lookup(gradient ? Role::grad_output : Role::input, alias->second);
  if (on == nullptr || on->buffer->view().dtype != dtype || on->buffer->view().shape != shape) {
    throw BadCase(fmt::format("{} is placed on \"{}\", which must be an earlier {}{}", name,
                              alias->second, name_of(dtype), to_string(shape)));
  }
  const DeviceTensor& view = on->buffer->view();
  if (role != Role::input && !shared_places(shape, {view.strides}).empty()) {
    throw BadCase(fmt::format("{} is placed on {}, whose elements overlap", name, view.name));
  }
  return on->buffer;
}

void StagedCase::stage_inputs() {
  for (const auto& [name, tensor] : test_.inputs) {
    if (lookup(Role::input, name) != nullptr) continue;
    Buffer* shared = alias_of(Role::input, name, tensor.dtype(), tensor.shape());
    if (shared != nullptr && tensor != *find(test_.inputs, test_.outputs.aliases.at(name))) {
      throw BadCase(
          fmt::format("{} is placed on {}, but differs from it", name, shared->view().name));
    }
    operands_.push_back({Role::input, name, shared != nullptr ? shared : stage(name, tensor)});
  }
}

Operand& StagedCase::stage_result(Role role, const std::string& name, DType dtype,
                                  const Shape& shape) {
  const bool gradient = role == Role::grad_input;
  Buffer* buffer = role == Role::saved ? nullptr : alias_of(role, name, dtype, shape);
  const bool poisoned = buffer == nullptr;
  if (poisoned) {
    const auto& layouts = (gradient ? test_.grads : test_.outputs).layouts;
    const auto given = role == Role::saved ? layouts.end() : layouts.find(name);
    const Layout layout = given == layouts.end() ? Layout{} : given->second;
    buffer =
        &buffers_.emplace_back(memory_, gradient ? gradient_name(name) : name, dtype, shape, layout,
                               poison_, is_giant_ && element_count(shape) >= giants::least_rows);
    if (!shared_places(shape, layout).empty()) {
      throw BadCase(
          fmt::format("the strides of {} make its elements overlap", buffer->view().name));
    }
    buffer->upload();
    buffer->forget();
  }
  if (watch_ && watch_->role == role && watch_->name == name) {
    memory_.checker()->watch(buffer->address_of(watch_->element));
  }
  return operands_.emplace_back(Operand{role, name, buffer, false, poisoned});
}

bool StagedCase::is_written(const Buffer& buffer) const {
  return std::ranges::any_of(operands_, [&](const Operand& operand) {
    return operand.buffer == &buffer &&
           (operand.role == result_role() || operand.role == Role::saved);
  });
}

bool StagedCase::may_change(const Buffer& buffer) const {
  return is_written(buffer) || std::ranges::count(overwritable_, &buffer.view()) != 0;
}

bool StagedCase::adopt(const DeviceTensor& result, void* elements) {
  for (Buffer& buffer : buffers_) {
    if (&buffer.view() != &result || !buffer.is_giant()) continue;
    buffer.redirect(elements);
    return true;
  }
  return false;
}

void StagedCase::begin_call(const Tensors& instead) {
  for (const Operand& operand : operands_) {
    if (operand.role == Role::saved) continue;
    if (operand.role == Role::input) {
      const Tensor* other = find(instead, operand.name);
      operand.buffer->set(other != nullptr ? *other : *find(test_.inputs, operand.name));
    }
    operand.buffer->upload();
    if (operand.poisoned) operand.buffer->forget();
  }
  memory_.settle();
  on_stream_ = false;
  rewind_workspaces();
}

void StagedCase::begin_backward() {
  next_workspace_ = workspaces_.size();
  // An input that forward overwrote in place is staged anew.
  for (Operand& operand : operands_) {
    if (operand.role == Role::input && is_written(*operand.buffer)) {
      operand.buffer = stage(operand.name, *find(test_.inputs, operand.name));
    } else if (operand.role != Role::input) {
      operand.buffer->accept();
    }
  }
  in_backward_ = true;
  on_stream_ = false;
  for (const auto& [name, dtype, shape] : oracle_.outputs()) {
    const Tensor* given = find(test_.grad_outputs, name);
    if (given == nullptr && !is_floating(dtype)) continue;
    const bool is_giant = is_giant_ && element_count(shape) >= giants::least_rows;
    Buffer* buffer = given != nullptr ? stage(gradient_name(name), *given)
                                      : stage(gradient_name(name), zeros(dtype, shape, is_giant));
    operands_.push_back({Role::grad_output, name, buffer});
  }
  for (const std::string& name : test_.required_gradients) grad_input(name);
  memory_.settle();
}

cudaError_t StagedCase::finish_pass() {
  const cudaError_t launched = cudaGetLastError();
  // On its own stream a pass gets no help from a device-wide wait.
  const cudaError_t ran = on_stream_ ? cudaSuccess : cudaDeviceSynchronize();
  cudaStream_t stream = memory_.launch_stream();
  for (Buffer& buffer : buffers_) buffer.download(stream, may_change(buffer));
  if (status_ != nullptr) {
    memory_.read(std::as_writable_bytes(std::span(&status_value_, 1)), status_, stream);
  }
  const cudaError_t ended = memory_.finish_reads(stream);
  return ran != cudaSuccess ? ran : ended != cudaSuccess ? ended : launched;
}

std::optional<Finding> StagedCase::stray_change() const {
  std::optional<Finding> first;
  for (const Buffer& buffer : buffers_) {
    auto finding = buffer.stray_change(may_change(buffer));
    if (finding && finding->kind == Kind::out_of_bounds) return finding;
    if (!first) first = std::move(finding);
  }
  return first;
}

const DeviceTensor& StagedCase::use(Role role, std::string_view name, std::string_view what) {
  Operand* operand = lookup(role, name);
  if (operand == nullptr) {
    throw BadCase(fmt::format("the launcher wants the {} \"{}\", but there is none", what, name));
  }
  operand->used = true;
  memory_.settle();
  return operand->buffer->view();
}

bool StagedCase::has_input(std::string_view name) const {
  return find(test_.inputs, name) != nullptr;
}

const DeviceTensor& StagedCase::input(std::string_view name) {
  return use(Role::input, name, "input");
}

const DeviceTensor& StagedCase::output(std::string_view name) {
  if (oracle_.rejection() && lookup(Role::output, name) == nullptr) {
    const DType dtype = test_.inputs.empty() ? float32 : test_.inputs.front().tensor.dtype();
    Buffer* empty = stage(std::string(name), Tensor(dtype, {0}));
    operands_.push_back({Role::output, std::string(name), empty});
  }
  if (oracle_.is_partial() && lookup(Role::output, name) == nullptr)
    throw Discarded("the reference goes through a giant before it has declared its outputs");
  return use(Role::output, name, "output");
}

const DeviceTensor& StagedCase::grad_output(std::string_view name) {
  return use(Role::grad_output, name, "incoming gradient of");
}

const DeviceTensor& StagedCase::grad_input(std::string_view name) {
  const Tensor* of = find(test_.inputs, name);
  if (in_backward_ && of != nullptr && is_floating(of->dtype()) &&
      lookup(Role::grad_input, name) == nullptr) {
    stage_result(Role::grad_input, std::string(name), of->dtype(), of->shape());
  }
  return use(Role::grad_input, name, "gradient of");
}

const DeviceTensor& StagedCase::save(std::string_view name, DType dtype, const Shape& shape) {
  if (lookup(Role::saved, name) == nullptr)
    stage_result(Role::saved, std::string(name), dtype, shape);
  return saved(name);
}

const DeviceTensor& StagedCase::saved(std::string_view name) {
  return use(Role::saved, name, "saved tensor");
}

void* StagedCase::workspace(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  if (next_workspace_ == workspaces_.size()) workspaces_.emplace_back();
  std::span<std::byte>& kept = workspaces_[next_workspace_++];
  if (kept.size() != bytes) kept = {static_cast<std::byte*>(new_workspace(bytes)), bytes};
  return kept.data();
}

void* StagedCase::new_workspace(std::size_t bytes) {
  if (memory_.checker() != nullptr) return memory_.allocate(bytes, "workspace");
  // Where no simulator watches, it needs poison and red zones like any other buffer.
  const std::string name = fmt::format("workspace {}", operands_.size());
  return save(name, uint8, {static_cast<std::int64_t>(bytes)}).pointer;
}

const DeviceTensor& StagedCase::zeroed(const DeviceTensor& tensor) {
  for (Operand& operand : operands_) {
    if (&operand.buffer->view() != &tensor || !operand.poisoned) continue;
    operand.poisoned = false;
    operand.buffer->set(zeros(tensor.dtype, tensor.shape, operand.buffer->is_giant()));
    operand.buffer->upload();
    memory_.settle();
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is one that this device owns.
  return tensor;
}

cudaStream_t StagedCase::stream() {
  // The inputs are written again, with the same values, to give them a producer on the stream.
  // Only the checker can tell.
  if (!std::exchange(on_stream_, true) && memory_.checker() != nullptr) {
    for (const Operand& operand : operands_) {
      const bool is_input = operand.role == Role::input || operand.role == Role::grad_output;
      if (is_input && !is_written(*operand.buffer))
        operand.buffer->upload_again(memory_.launch_stream());
    }
  }
  return memory_.launch_stream();
}

int* StagedCase::status() {
  if (status_ == nullptr) {
    constexpr std::array<std::byte, sizeof(int)> zero{};
    status_ = memory_.allocate(zero.size(), "status");
    memory_.write(status_, zero);
    memory_.settle();
  }
  return reinterpret_cast<int*>(status_);
}

}  // namespace wf
