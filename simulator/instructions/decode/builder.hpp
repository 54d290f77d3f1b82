// Decodes one function for one kernel. `Decoder` is its face for one instruction.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "simulator/instructions/decode/decoder.hpp"
#include "simulator/instructions/decode/flow_graph.hpp"
#include "simulator/ptx/contraction.hpp"

namespace wf::sim {

class Kernel;

/// Thrown by `Decoder::reject`.
struct Rejection {
  std::string why;
};

constexpr std::uint8_t lane_bytes_of(ptx::Type type) {
  using enum ptx::Type;
  return type == b64 || type == u64 || type == s64 || type == f64 ? 8 : 4;
}

/// Those of one function, by the indices of their instructions.
struct Contractions {
  std::unordered_map<std::uint32_t, ptx::Contraction> sums;
  /// Copies of each product's factors, once it is decoded.
  std::unordered_map<std::uint32_t, std::vector<Slot>> factors;
};

class FunctionBuilder {
 public:
  FunctionBuilder(Kernel& kernel, FunctionSource& function);
  std::unique_ptr<Code> build();

  [[nodiscard]] Kernel& kernel() const { return kernel_; }
  [[nodiscard]] FunctionSource& function() const { return function_; }
  [[nodiscard]] std::uint32_t instruction_index() const { return instruction_index_; }
  [[nodiscard]] const Place& place() const { return *site_.place; }

  // Slots.

  /// Has the register's own width, whatever `type` is.
  [[nodiscard]] Slot declared_register(std::uint32_t index, ptx::Type type) const;
  /// How often the function's operands name the register `operand`. 0 if it is none.
  unsigned mentions_of(const ptx::Operand& operand);
  Slot new_register(ptx::Type type, bool is_temporary);
  Slot carry();
  Slot constant(std::uint64_t bits, ptx::Type type);
  Slot launch_constant(LaunchConstant::Kind kind, std::uint32_t index, ptx::Type type);
  /// The registers that hold a `.param` variable of a call or a device function, four bytes each.
  /// Null for a variable that lies in memory.
  const std::vector<Slot>* parameter_words(std::uint32_t variable);
  /// The index in `Code::locals` of a variable in local memory.
  [[nodiscard]] std::optional<std::uint32_t> local_array(std::uint32_t variable) const;
  /// Whether a 64-bit register may hold a zero-extended address that the function took in 32 bits.
  [[nodiscard]] bool has_short_addresses() const { return has_short_addresses_; }

  Contractions& contractions() { return contractions_; }
  /// Whether the function has a butterfly shuffle, once a store has looked.
  std::optional<bool>& has_butterfly() { return has_butterfly_; }

  // Ops. Each gets the guard of the instruction that is being decoded.

  DraftOp& push(Handler handler, Slots dests, Slots sources, Traits traits,
                std::span<const std::byte> state);
  /// Pushes an op that sees to definedness itself.
  template <typename State = char>
  DraftOp& push_own(Flow flow, Handler handler, Slots dests, Slots sources,
                    const State& state = {}) {
    static_assert(sizeof(State) <= Op::state_bytes);
    DraftOp& draft = push(handler, dests, sources, {Spread::own},
                          {reinterpret_cast<const std::byte*>(&state), sizeof(State)});
    if (flow != Flow::plain) draft.op.flow = flow;
    return draft;
  }
  DraftOp& last_op() { return block().ops.back(); }
  /// After the instruction's ops, extends `narrow` into the 64-bit register `wide`.
  void widen_later(Slot wide, Slot narrow);
  /// Ends the basic block with a branch to a label.
  void branch(const Decoder& decoder, const ptx::Operand& label);
  /// Pushes brx.idx.
  void jump_table(const Decoder& decoder, Handler handler, Slot index, const ptx::Operand& labels);
  /// Says that lanes which run the instruction do not go on to the next.
  void ends_path();
  /// The first of `count` coverage counters. Never 0.
  std::uint32_t take_counters(std::uint32_t count);

 private:
  [[nodiscard]] bool is_patched() const;
  void find_contractions();
  void lay_out_locals();
  void add_local(std::uint32_t variable);
  void build_prologue();
  void build_block(std::uint32_t index);
  std::optional<ptx::Instruction> fuse_indexing(std::uint32_t end);
  void decode_instruction(const ptx::Instruction& instruction);
  void decode_supported(const ptx::Instruction& instruction);
  void protect_guard(std::size_t first_op);
  void jump_to(std::uint32_t target);
  [[nodiscard]] std::uint32_t block_at(const Decoder& decoder, const ptx::Operand& label) const;
  Slot new_constant(ptx::Type type);
  void lay_out_ops();
  DraftBlock& block() { return graph_.blocks[block_index_]; }

  Kernel& kernel_;
  FunctionSource& function_;
  std::unique_ptr<Code> code_;
  FlowGraph graph_;
  std::uint64_t name_digest_ = 0;

  std::vector<std::byte> constants_;
  std::map<std::pair<std::uint64_t, std::uint8_t>, Slot> constant_slots_;
  std::map<std::tuple<LaunchConstant::Kind, std::uint32_t, ptx::Type>, Slot> launch_slots_;
  std::map<std::uint32_t, std::vector<Slot>> parameter_words_;
  std::map<std::uint32_t, std::uint32_t> local_arrays_;
  Contractions contractions_;
  std::vector<bool> accumulators_;
  bool has_short_addresses_ = false;
  std::optional<bool> has_butterfly_;
  std::optional<Slot> carry_;
  std::vector<unsigned> mentions_;  ///< Of each declared register, once someone has asked.

  // The instruction that is being decoded.
  std::uint32_t block_index_ = 0;
  std::uint32_t instruction_index_ = 0;
  std::optional<ptx::Guard> guard_;
  Site site_;
  std::uint32_t counters_taken_ = 0;
  std::vector<std::pair<Slot, Slot>> widenings_;
  bool falls_through_ = true;
  std::vector<std::uint32_t> table_targets_;
};

std::unique_ptr<Code> decode(Kernel& kernel, FunctionSource& function);

/// A special register such as "%tid.x", in its own width.
Slot special_register(Decoder& decoder, std::string_view name);

/// What `Kernel::shared_address` gives, as the running block has it.
Slot shared_in_own_block(Decoder& decoder, std::uint32_t address, ptx::Type type);

/// Faults in the lanes that reach it. Its state points to the `std::string` that names what it is.
void run_unsupported(Registers& registers, const Op& op, LaneMask lanes);

}  // namespace wf::sim
