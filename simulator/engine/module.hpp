// Loaded modules and their kernels.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "simulator/engine/code.hpp"
#include "simulator/engine/compiled_code.hpp"
#include "simulator/engine/launch.hpp"
#include "simulator/memory/address_space.hpp"

namespace wf::sim {

class Program;

struct SharedArray {
  enum class Kind : std::uint8_t {
    declared,
    dynamic,   ///< Every `extern __shared__` array is this one.
    reserved,  ///< The driver's, which cooperative groups use.
  };

  Kind kind = Kind::declared;
  std::string name;
  std::uint64_t size = 0;
  std::uint32_t alignment = 1;
  std::uint32_t address = 0;  ///< In the block of rank 0.
};

class Kernel {
 public:
  Kernel(Program& program, FunctionSource& function);

  [[nodiscard]] Program& program() const { return program_; }
  [[nodiscard]] const KernelInfo& info() const { return info_; }
  /// The kernel itself, then everything that it may call.
  [[nodiscard]] const std::vector<FunctionSource*>& functions() const { return functions_; }
  [[nodiscard]] const std::vector<SharedArray>& shared_arrays() const { return shared_arrays_; }
  /// In the shared window. Null stands for the reserved array.
  [[nodiscard]] std::optional<std::uint32_t> shared_address(const ptx::Variable* variable) const;

  /// Whether it has clusters or asynchronous operations: see `addresses::compact`.
  [[nodiscard]] bool has_compact_shared() const { return has_compact_shared_; }
  /// Whether it has an instruction that can tell the blocks of a cluster apart, or reach them.
  [[nodiscard]] bool uses_clusters() const { return uses_clusters_; }
  /// The index in `shared_arrays` that a compact address names.
  [[nodiscard]] unsigned compact_array(std::uint32_t address) const {
    return addresses::compact_array(address) ^ first_compact_array_;
  }
  /// The compact address of an offset in shared memory, by the last array to start at or before it.
  [[nodiscard]] std::uint32_t compact_address(std::uint32_t offset) const;

  /// Decodes on first use.
  const Code& code(FunctionSource& function);
  const Code& entry() {
    return entry_ != nullptr ? *entry_ : *(entry_ = &code(*functions_.front()));
  }
  void forget_code(const Module& module, std::uint32_t function);

 private:
  void lay_out_parameters();
  void lay_out_shared();
  void scan(FunctionSource& function);
  void scan_operand(FunctionSource& function, const ptx::Operand& operand);
  void add_function(FunctionSource* function);
  void add_shared(const ptx::Variable* variable);

  Program& program_;
  KernelInfo info_;
  std::vector<FunctionSource*> functions_;
  std::vector<SharedArray> shared_arrays_;
  std::unordered_map<const ptx::Variable*, std::uint32_t> shared_indices_;
  std::unordered_map<const FunctionSource*, std::unique_ptr<Code>> code_;
  const Code* entry_ = nullptr;
  bool has_compact_shared_ = false;
  bool uses_clusters_ = false;
  /// The dynamic one, if there is one, so that its addresses are just those of a GPU.
  unsigned first_compact_array_ = 0;
};

class Module {
 public:
  struct Line {
    const Place* place = nullptr;
    bool is_users = false;
  };

  Module(Program& program, std::uint32_t id, std::string_view text, bool counted);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  [[nodiscard]] std::uint32_t id() const { return id_; }
  [[nodiscard]] bool is_counted() const { return counted_; }
  [[nodiscard]] const ptx::Module& syntax() const { return syntax_; }

  /// The definition, here or in another module, parsed on first use. Null if there is none.
  FunctionSource* function(std::uint32_t index);
  /// Null unless it is defined here and has been parsed.
  [[nodiscard]] const FunctionSource* parsed(std::uint32_t index) const;
  Kernel* kernel(std::string_view name);
  [[nodiscard]] const std::map<std::uint32_t, std::unique_ptr<Kernel>>& kernels() const {
    return kernels_;
  }

  /// Of a global or constant variable, here or in another module. Null if there is none.
  [[nodiscard]] Region* variable(std::uint32_t index) const;
  void reset_variables();
  void free_variables();

  /// The innermost line of the user's, else the outermost line.
  [[nodiscard]] Line line(const ptx::Body& body, std::uint32_t instruction) const;
  /// Appends the frames of an instruction, from the innermost inlined one to `function`'s own.
  void append_frames(const FunctionSource& function, std::uint32_t instruction,
                     std::vector<Frame>& stack) const;
  /// Every line of the user's that `location` is, or is inlined at.
  [[nodiscard]] std::vector<const Place*> users_lines(const ptx::Body& body,
                                                      std::uint32_t location) const;

 private:
  [[nodiscard]] std::uint32_t location_of(const ptx::Body& body, std::uint32_t instruction) const;
  [[nodiscard]] Line line_of(const ptx::Location& location) const;
  void initialize(const ptx::Variable& variable, Region& region);

  Program& program_;
  std::uint32_t id_;
  bool counted_;
  ptx::Module syntax_;
  std::vector<Region*> variables_;
  std::vector<std::unique_ptr<FunctionSource>> functions_;
  std::map<std::uint32_t, std::unique_ptr<Kernel>> kernels_;
  mutable std::mutex lines_mutex_;
  mutable std::map<std::uint32_t, bool> is_users_file_;
  mutable std::unordered_map<std::uint64_t, Line> lines_;
};

/// All loaded modules, and what decoding them depends on.
class Program {
 public:
  using Decode = std::unique_ptr<Code> (*)(Kernel& kernel, FunctionSource& function);

  Program(AddressSpace& space, Decode decode, Compile compile);

  Module& load(std::string_view text, bool counted);
  void unload(Module& module);
  [[nodiscard]] std::vector<Module*> modules() const;

  /// A visible definition of `name`.
  [[nodiscard]] std::optional<std::pair<Module*, std::uint32_t>> link(std::string_view name,
                                                                      bool is_function) const;
  /// Null if no function is there.
  [[nodiscard]] FunctionSource* function_at(std::uint64_t address) const;

  void set_patch(std::optional<Patch> patch);
  [[nodiscard]] const std::optional<Patch>& patch() const { return patch_; }
  [[nodiscard]] bool uses_vector_code() const { return tuning.vector_code && has_vector_unit(); }
  /// Grows whenever decoded code is dropped.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  AddressSpace& space;
  Region& parameters;  ///< Those of the launch that is running.
  const Decode decode;
  const Compile compile;
  Tuning tuning;

 private:
  std::vector<std::unique_ptr<Module>> modules_;
  std::optional<Patch> patch_;
  std::uint64_t generation_ = 0;
};

}  // namespace wf::sim
