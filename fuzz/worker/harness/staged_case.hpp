// A case's tensors on the device, for one forward and one backward pass.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/worker/harness/buffer.hpp"
#include "oracle/expectation.hpp"
#include "warpfuzz/case.hpp"

namespace wf {

enum class Role : std::uint8_t { input, output, grad_output, grad_input, saved };

struct Operand {
  Role role;
  std::string name;  ///< For a gradient, that of its input or output.
  Buffer* buffer;
  /// Whether the launcher asked for it.
  bool used = false;
  /// Whether it started as poison, unlike an in-place or zeroed result.
  bool poisoned = false;
};

/// An element whose last store the simulator is to find.
struct Watch {
  Role role;
  std::string name;
  std::int64_t element;
};

class StagedCase final : public Device {
 public:
  /// Stages the inputs and the poisoned outputs.
  StagedCase(DeviceMemory& memory, const Case& test, const Expectation& oracle, Poison poison,
             std::optional<Watch> watch);
  StagedCase(const StagedCase&) = delete;
  StagedCase& operator=(const StagedCase&) = delete;
  ~StagedCase();

  /// Lets the launcher change the elements of an input or an incoming gradient.
  void allow_overwriting(const DeviceTensor& tensor) { overwritable_.push_back(&tensor); }
  /// Judges a giant result where the kernel has put it, and returns true. Any other must be copied.
  bool adopt(const DeviceTensor& result, void* elements);
  /// For a call of a `Sequence`, once the device is idle: stages the inputs and outputs again, with
  /// the values of `instead` where it has some.
  void begin_call(const Tensors& instead);
  /// Lets the launcher, which is about to be captured, have the last call's workspaces again.
  void rewind_workspaces() { next_workspace_ = 0; }
  [[nodiscard]] bool is_on_stream() const { return on_stream_; }
  /// Makes the outputs read-only, and stages the incoming gradients and the required gradients.
  void begin_backward();
  /// Waits for the pass and downloads every buffer. Returns the first error.
  cudaError_t finish_pass();

  /// After `finish_pass`: whether a kernel set the status word.
  [[nodiscard]] bool refused() const { return status_value_ != 0; }
  [[nodiscard]] std::optional<Finding> stray_change() const;
  /// The role of what the current pass writes.
  [[nodiscard]] Role result_role() const { return in_backward_ ? Role::grad_input : Role::output; }
  [[nodiscard]] const std::vector<Operand>& operands() const { return operands_; }

  [[nodiscard]] const Attrs& attrs() const override { return test_.attrs; }
  [[nodiscard]] bool has_input(std::string_view name) const override;
  const DeviceTensor& input(std::string_view name) override;
  const DeviceTensor& output(std::string_view name) override;
  const DeviceTensor& grad_output(std::string_view name) override;
  const DeviceTensor& grad_input(std::string_view name) override;
  const DeviceTensor& save(std::string_view name, DType dtype, const Shape& shape) override;
  const DeviceTensor& saved(std::string_view name) override;
  void* workspace(std::size_t bytes) override;
  const DeviceTensor& zeroed(const DeviceTensor& tensor) override;
  cudaStream_t stream() override;
  int* status() override;

 private:
  Operand* lookup(Role role, std::string_view name);
  const DeviceTensor& use(Role role, std::string_view name, std::string_view what);
  Buffer* stage(const std::string& name, const Tensor& values);
  Operand& stage_result(Role role, const std::string& name, DType dtype, const Shape& shape);
  Buffer* alias_of(Role role, const std::string& name, DType dtype, const Shape& shape);
  void stage_inputs();
  void* new_workspace(std::size_t bytes);
  [[nodiscard]] bool is_written(const Buffer& buffer) const;
  [[nodiscard]] bool may_change(const Buffer& buffer) const;

  DeviceMemory& memory_;
  const Case& test_;
  const Expectation& oracle_;
  Poison poison_;
  bool is_giant_;
  std::optional<Watch> watch_;

  std::list<Buffer> buffers_;
  std::vector<Operand> operands_;
  std::vector<const DeviceTensor*> overwritable_;
  std::vector<std::span<std::byte>> workspaces_;
  std::size_t next_workspace_ = 0;
  bool in_backward_ = false;
  bool on_stream_ = false;
  std::byte* status_ = nullptr;
  int status_value_ = 0;
};

}  // namespace wf
