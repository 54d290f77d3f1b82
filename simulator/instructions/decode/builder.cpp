#include "simulator/instructions/decode/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "simulator/engine/module.hpp"
#include "simulator/instructions/decode/accumulators.hpp"
#include "simulator/instructions/decode/architecture.hpp"
#include "simulator/instructions/decode/short_address.hpp"
#include "simulator/memory/digest.hpp"

namespace wf::sim {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Type;

constexpr std::uint64_t most_local_bytes = std::uint64_t{512} << 10;

/// Block 0 of the graph is the prologue.
constexpr std::uint32_t draft_index(std::uint32_t source_block) { return source_block + 1; }

/// The prologue's first op. It stands for the caller's writing of the parameters.
void receive_parameters(Registers& /*registers*/, const Op& /*op*/, LaneMask /*lanes*/) {}

void count_mentions(const std::vector<ptx::Operand>& operands, std::vector<unsigned>& mentions) {
  for (const ptx::Operand& operand : operands) {
    if (operand.kind == Kind::reg) ++mentions[operand.index];
    count_mentions(operand.elements, mentions);
  }
}

template <typename State>
void set_state(Op& op, const State& state) {
  std::memcpy(op.state_storage.data(), &state, sizeof state);
}

}  // namespace

FunctionBuilder::FunctionBuilder(Kernel& kernel, FunctionSource& function)
    : kernel_(kernel), function_(function), code_(std::make_unique<Code>()) {
  code_->source = &function;
  name_digest_ = mix(mix(0, kernel.info().name), function.syntax->name);
  has_short_addresses_ = takes_short_addresses(function.module->syntax(), function.body);
  for (const ptx::Register& declared : function.body.registers) {
    graph_.registers.push_back({lane_bytes_of(declared.type)});
  }
  graph_.blocks.resize(draft_index(function.leaders.size()));
}

std::unique_ptr<Code> FunctionBuilder::build() {
  lay_out_locals();
  if (!is_patched()) find_contractions();
  if (function_.syntax->is_kernel) accumulators_ = find_accumulators(function_.body);
  build_prologue();
  for (std::uint32_t i = 0; i < function_.leaders.size(); ++i) build_block(i);
  order_blocks(graph_);
  remove_copies(graph_);
  allocate_registers(graph_, *code_);
  lay_out_ops();
  code_->constants = std::move(constants_);
  return std::move(code_);
}

bool FunctionBuilder::is_patched() const {
  const std::optional<Patch>& patch = kernel_.program().patch();
  return patch && patch->module == function_.module && patch->function == function_.index;
}

void FunctionBuilder::find_contractions() {
  for (const ptx::Contraction& found : ptx::find_contractions(function_.body, function_.leaders)) {
    contractions_.sums[found.sum] = found;
    contractions_.factors.try_emplace(found.product);
  }
}

void FunctionBuilder::lay_out_locals() {
  const ptx::Body& body = function_.body;
  for (std::uint32_t i = 0; i < body.variables.size(); ++i) {
    if (body.variables[i].space == ptx::Space::local) add_local(i);
  }
  if (function_.syntax->is_kernel) return;
  // A device function's parameter moves to local memory when its address is taken.
  for (const ptx::Instruction& instruction : body.instructions) {
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.kind == Kind::body_variable &&
          operand.index < function_.syntax->parameters.size()) {
        add_local(operand.index);
      }
    }
  }
}

void FunctionBuilder::add_local(std::uint32_t variable) {
  const ptx::Variable& declared = function_.body.variables[variable];
  // A parameter arrives in whole words.
  const std::uint64_t size =
      declared.space == ptx::Space::param ? (declared.size + 3) / 4 * 4 : declared.size;
  if (code_->local_bytes + size > most_local_bytes) return;
  if (code_->locals.size() == addresses::local_arrays) return;
  if (!local_arrays_.try_emplace(variable, code_->locals.size()).second) return;
  code_->locals.push_back({code_->local_bytes, static_cast<std::uint32_t>(size)});
  code_->local_bytes += (size + 31) / 32 * 32;
}

void FunctionBuilder::build_prologue() {
  const Module::Line line = function_.module->line(function_.body, 0);
  site_ = {line.place, line.is_users};
  if (!function_.syntax->is_kernel) {
    const ptx::Instruction none;
    Decoder decoder(*this, none);
    std::vector<Slot> all_words;
    for (std::uint32_t i = 0; i < function_.syntax->parameters.size(); ++i) {
      std::vector<Slot>& words = parameter_words_[i];
      while (4 * words.size() < function_.body.variables[i].size) {
        all_words.push_back(words.emplace_back(new_register(Type::b32, false)));
      }
    }
    push_own(Flow::plain, receive_parameters, all_words, {});
    for (const auto& [variable, array] : local_arrays_) {
      if (!parameter_words_.contains(variable)) continue;
      Address address{ptx::Space::local,
                      decoder.source({.kind = Kind::body_variable, .index = variable}, Type::u64)};
      for (const Slot word : parameter_words_[variable]) {
        decoder.store(address, Type::b32, {word});
        address.offset += 4;
      }
    }
  }
  jump_to(draft_index(0));
}

void FunctionBuilder::build_block(std::uint32_t index) {
  block_index_ = draft_index(index);
  block().entries = &function_.entry_counts[index];
  falls_through_ = true;
  table_targets_.clear();
  instruction_index_ = function_.leaders[index];
  if (index + 1 == function_.leaders.size()) {
    decode_instruction({.mnemonic = "ret", .opcode = "ret"});
    return;
  }

  const std::optional<Patch>& patch = kernel_.program().patch();
  block().steps = function_.leaders[index + 1] - instruction_index_;
  for (; instruction_index_ < function_.leaders[index + 1]; ++instruction_index_) {
    if (const auto fused =
            is_patched() ? std::nullopt : fuse_indexing(function_.leaders[index + 1])) {
      ++instruction_index_;
      decode_instruction(*fused);
    } else if (!is_patched() || patch->instruction != instruction_index_) {
      decode_instruction(function_.body.instructions[instruction_index_]);
    } else if (patch->replacement) {
      decode_instruction(*patch->replacement);
    }
  }
  if (falls_through_ && block().successors.empty()) jump_to(block_index_ + 1);
  block().successors.insert(block().successors.end(), table_targets_.begin(), table_targets_.end());
}

/// nvcc indexes an array with a mul.wide and an add, which are one mad.wide. The block ends at
/// `end`.
std::optional<ptx::Instruction> FunctionBuilder::fuse_indexing(std::uint32_t end) {
  if (instruction_index_ + 1 == end) return std::nullopt;
  const ptx::Instruction& product = function_.body.instructions[instruction_index_];
  const ptx::Instruction& sum = function_.body.instructions[instruction_index_ + 1];
  const auto is_plain = [](const ptx::Instruction& instruction) {
    return !instruction.guard && instruction.operands.size() == 3;
  };
  if ((product.mnemonic != "mul.wide.s32" && product.mnemonic != "mul.wide.u32") ||
      sum.mnemonic != "add.s64" || !is_plain(product) || !is_plain(sum) ||
      mentions_of(product.operands[0]) != 2 || sum.operands[2].kind != Kind::reg ||
      sum.operands[2].index != product.operands[0].index) {
    return std::nullopt;
  }
  ptx::Instruction fused = product;
  fused.opcode = "mad";
  fused.operands[0] = sum.operands[0];
  fused.operands.push_back(sum.operands[1]);
  return fused;
}

void FunctionBuilder::decode_instruction(const ptx::Instruction& instruction) {
  const Module::Line line = function_.module->line(function_.body, instruction_index_);
  site_ = {.place = line.place,
           .is_users = line.is_users,
           .instruction = instruction_index_,
           .mnemonic = instruction.mnemonic};
  guard_ = instruction.guard;
  counters_taken_ = 0;
  const std::size_t first_op = block().ops.size();
  try {
    decode_supported(instruction);
    protect_guard(first_op);
  } catch (const Rejection& rejection) {
    block().ops.resize(first_op);
    block().successors.clear();
    table_targets_.clear();
    falls_through_ = true;
    const std::string* what = &code_->unsupported.emplace_back(
        rejection.why.empty() ? std::string(instruction.mnemonic)
                              : fmt::format("{} ({})", instruction.mnemonic, rejection.why));
    push_own(Flow::plain, run_unsupported, {}, {}, what);
  }
  guard_.reset();
}

void FunctionBuilder::decode_supported(const ptx::Instruction& instruction) {
  widenings_.clear();
  Decoder decoder(*this, instruction);
  const Family::Decode decode_family = Family::find(instruction.opcode);
  if (decode_family == nullptr) decoder.reject();
  require_architecture(decoder, function_.module->syntax());
  follow_accumulators(decoder, accumulators_);
  decode_family(decoder);
  decoder.finish();
  constexpr Traits moves{Spread::moves};
  for (const auto& [wide, narrow] : widenings_) {
    const auto unused_bits = static_cast<unsigned>(32 - 8 * ptx::size_of(narrow.type));
    if (ptx::is_signed(narrow.type)) {
      decoder.map([](std::int32_t a) { return std::int64_t{a}; }, {wide}, {narrow},
                  moves.as({.kind = Primitive::extend, .is_signed = true, .bits = 32}));
    } else {
      decoder.map([=](std::uint32_t a) { return std::uint64_t{a & (~0U >> unused_bits)}; }, {wide},
                  {narrow},
                  moves.as({.kind = Primitive::extend,
                            .bits = static_cast<std::uint8_t>(32 - unused_bits)}));
    }
  }
}

/// Makes an instruction's ops use a copy of its guard, if one of them changes the guard early.
void FunctionBuilder::protect_guard(std::size_t first_op) {
  std::vector<DraftOp>& ops = block().ops;
  if (!guard_ || ops.size() < first_op + 2) return;
  const Slot guard = declared_register(guard_->reg, Type::pred);
  const auto writes_guard = [&](DraftOp& draft) {
    return std::ranges::any_of(draft.dests(), [&](Slot s) { return s.offset == guard.offset; });
  };
  if (std::none_of(ops.begin() + first_op, ops.end() - 1, writes_guard)) return;
  const Slot saved = new_register(Type::pred, true);
  for (std::size_t i = first_op; i < ops.size(); ++i) ops[i].slots.back() = saved;
  guard_.reset();
  const ptx::Instruction none;
  Decoder(*this, none).copy(saved, guard);
  std::rotate(ops.begin() + first_op, ops.end() - 1, ops.end());
}

DraftOp& FunctionBuilder::push(Handler handler, Slots dests, Slots sources, Traits traits,
                               std::span<const std::byte> state) {
  if (dests.size() > UINT16_MAX || sources.size() > UINT16_MAX) {
    throw ptx::ParseError(function_.syntax->ptx_line, "a call passes more than 256 KB");
  }
  DraftOp& draft = block().ops.emplace_back();
  draft.op.run = handler;
  draft.op.dests = dests.size();
  draft.op.sources = sources.size();
  std::ranges::copy(state, draft.op.state_storage.begin());
  draft.site = site_;
  draft.site.traits = traits;
  draft.slots.reserve(dests.size() + sources.size() + 1);
  draft.slots.insert(draft.slots.end(), dests.begin(), dests.end());
  draft.slots.insert(draft.slots.end(), sources.begin(), sources.end());
  if (guard_) {
    draft.op.flow = Flow::guarded;
    draft.op.is_guarded = true;
    draft.op.guard_negated = guard_->negated;
    draft.slots.push_back(declared_register(guard_->reg, Type::pred));
  }
  return draft;
}

void FunctionBuilder::widen_later(Slot wide, Slot narrow) { widenings_.emplace_back(wide, narrow); }

void FunctionBuilder::jump_to(std::uint32_t target) {
  push_own(Flow::branch, nullptr, {}, {});
  block().successors = {target, target};
}

std::uint32_t FunctionBuilder::block_at(const Decoder& decoder, const ptx::Operand& label) const {
  if (label.kind != Kind::label) decoder.reject("expected a label");
  return draft_index(function_.block_of(label.index));
}

void FunctionBuilder::branch(const Decoder& decoder, const ptx::Operand& label) {
  jump_to(block_at(decoder, label));
  if (!guard_) return;
  block().successors[1] = block_index_ + 1;
  block().ops.back().op.counter = take_counters(3);
}

void FunctionBuilder::jump_table(const Decoder& decoder, Handler handler, Slot index,
                                 const ptx::Operand& labels) {
  if (labels.kind != Kind::target_list) decoder.reject("expected a list of branch targets");
  for (const ptx::Operand& label : labels.elements) {
    table_targets_.push_back(block_at(decoder, label));
  }
  push_own(Flow::control, handler, {}, {index}).op.counter = take_counters(table_targets_.size());
}

void FunctionBuilder::ends_path() { falls_through_ = guard_.has_value(); }

std::uint32_t FunctionBuilder::take_counters(std::uint32_t count) {
  // An instruction's counters do not depend on what was decoded before it.
  const auto first =
      static_cast<std::uint32_t>(mix(mix(name_digest_, instruction_index_), counters_taken_));
  counters_taken_ += count;
  return first | 1U << 31;
}

Slot FunctionBuilder::declared_register(std::uint32_t index, Type type) const {
  return {index, Bank::frame, type, graph_.registers[index].lane_bytes};
}

unsigned FunctionBuilder::mentions_of(const ptx::Operand& operand) {
  if (operand.kind != Kind::reg) return 0;
  if (mentions_.empty()) {
    mentions_.resize(function_.body.registers.size());
    for (const ptx::Instruction& instruction : function_.body.instructions) {
      count_mentions(instruction.operands, mentions_);
    }
  }
  return mentions_[operand.index];
}

Slot FunctionBuilder::new_register(Type type, bool is_temporary) {
  graph_.registers.push_back({lane_bytes_of(type), is_temporary});
  return declared_register(graph_.registers.size() - 1, type);
}

Slot FunctionBuilder::carry() {
  if (!carry_) carry_ = new_register(Type::pred, false);
  return *carry_;
}

Slot FunctionBuilder::new_constant(Type type) {
  const Slot slot{static_cast<std::uint32_t>(constants_.size()), Bank::constant, type,
                  lane_bytes_of(type)};
  constants_.resize(constants_.size() + warp_size * slot.lane_bytes);
  return slot;
}

Slot FunctionBuilder::constant(std::uint64_t bits, Type type) {
  const auto [entry, is_new] = constant_slots_.try_emplace({bits, lane_bytes_of(type)});
  Slot& slot = entry->second;
  if (is_new) {
    slot = new_constant(type);
    Registers registers{.banks = {nullptr, constants_.data()}};
    for (unsigned lane = 0; lane < warp_size; ++lane) registers.set_bits(slot, lane, bits);
  }
  slot.type = type;
  return slot;
}

Slot FunctionBuilder::launch_constant(LaunchConstant::Kind kind, std::uint32_t index, Type type) {
  const auto [entry, is_new] = launch_slots_.try_emplace({kind, index, type});
  if (is_new) {
    entry->second = new_constant(type);
    code_->launch_constants.push_back({kind, index, entry->second});
  }
  return entry->second;
}

const std::vector<Slot>* FunctionBuilder::parameter_words(std::uint32_t variable) {
  const ptx::Variable& declared = function_.body.variables[variable];
  const bool is_kernels =
      function_.syntax->is_kernel && variable < function_.syntax->parameters.size();
  if (declared.space != ptx::Space::param || is_kernels || local_arrays_.contains(variable) ||
      declared.size > most_local_bytes) {
    return nullptr;
  }
  std::vector<Slot>& words = parameter_words_[variable];
  while (4 * words.size() < declared.size) words.push_back(new_register(Type::b32, false));
  return &words;
}

std::optional<std::uint32_t> FunctionBuilder::local_array(std::uint32_t variable) const {
  const auto array = local_arrays_.find(variable);
  return array == local_arrays_.end() ? std::nullopt : std::optional(array->second);
}

void FunctionBuilder::lay_out_ops() {
  Code& code = *code_;
  std::size_t op_count = 0;
  std::size_t slot_count = 0;
  for (const std::uint32_t index : graph_.order) {
    op_count += graph_.blocks[index].ops.size();
    for (const DraftOp& draft : graph_.blocks[index].ops) slot_count += draft.slots.size();
  }
  // Ops point into all four.
  code.ops.reserve(op_count);
  code.sites.reserve(op_count);
  code.slots.reserve(slot_count);
  code.blocks.resize(graph_.blocks.size());

  for (const std::uint32_t index : graph_.order) {
    DraftBlock& block = graph_.blocks[index];
    code.blocks[index] = {code.ops.data() + code.ops.size(),
                          block.entries != nullptr ? block.entries : &function_.added_blocks,
                          block.steps};
    for (const DraftOp& draft : block.ops) {
      Op& op = code.ops.emplace_back(draft.op);
      op.site = &code.sites.emplace_back(draft.site);
      op.slots = code.slots.data() + code.slots.size();
      code.slots.insert(code.slots.end(), draft.slots.begin(), draft.slots.end());
    }
    const std::vector<std::uint32_t>& next = block.successors;
    if (next.empty()) continue;
    set_state(code.ops.back(), Branch{&code.blocks[next[0]], &code.blocks[next[1]]});
    if (next.size() > 2) {
      auto& targets = code.jump_tables.emplace_back();
      for (std::size_t i = 2; i < next.size(); ++i) targets.push_back(&code.blocks[next[i]]);
      set_state(code.ops.end()[-2], JumpTable{&targets});
    }
  }

  if (function_.syntax->is_kernel) {
    code.entry = code.ops.front().state<Branch>().taken;
  } else {
    code.entry = code.blocks.data();
    code.parameters.assign(code.slots.begin(), code.slots.begin() + code.ops.front().dests);
    ++code.blocks.front().first;
  }
}

std::unique_ptr<Code> decode(Kernel& kernel, FunctionSource& function) {
  return FunctionBuilder(kernel, function).build();
}

}  // namespace wf::sim
