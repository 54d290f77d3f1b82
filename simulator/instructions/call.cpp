// call and ret. Arguments and results travel in registers, four bytes to each.
#include <fmt/core.h>

#include "simulator/engine/executor.hpp"
#include "simulator/engine/undefined_flow.hpp"
#include "simulator/instructions/builtin.hpp"
#include "simulator/instructions/control.hpp"
#include "simulator/instructions/decode/builder.hpp"

namespace wf::sim {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Type;

/// A GPU thread's default stack of 1 KB ends long before this.
constexpr unsigned deepest_call = 1024;
static_assert(deepest_call < addresses::deepest_call);

void copy_word(Warp& warp, CallFrame& to, Slot dest, const CallFrame& from, Slot source,
               LaneMask lanes) {
  write_lanes(warp.view(to).words<std::uint32_t>(dest),
              warp.view(from).words<std::uint32_t>(source), lanes, warp.gone);
  to.undefined.define(dest, lanes);
  source.type = Type::b32;
  for (const unsigned lane : EachLane{from.undefined.lanes(source) & lanes}) {
    to.undefined.set(dest, lane, from.undefined.get(source, lane));
  }
}

std::size_t result_words(const ptx::Function& function) {
  std::size_t words = 0;
  for (const ptx::Variable& result : function.results) words += (result.size + 3) / 4;
  return words;
}

/// The arguments are the op's sources from `first_argument` on.
void call(Warp& warp, const Op& op, unsigned first_argument, FunctionSource& callee,
          LaneMask lanes) {
  CallFrame& caller = *warp.frame;
  const Code& code = warp.grid->kernel().code(callee);
  if (code.parameters.size() != op.sources - first_argument ||
      result_words(*callee.syntax) < op.dests) {
    warp.checks->findings.stop(warp.fault(
        FaultKind::out_of_bounds, op, first_lane(lanes),
        fmt::format("the call's arguments do not fit {}", pretty_name(callee.syntax->name))));
  }
  if (caller.depth == deepest_call) {
    warp.checks->findings.stop(
        warp.fault(FaultKind::out_of_bounds, op, first_lane(lanes),
                   fmt::format("the stack overflows: calls are {} deep", deepest_call)));
  }
  CallFrame& frame = warp.executor->new_frame();
  frame.enter(code, warp.grid->constants(code), warp.executor->jit.entries(code));
  frame.caller = &caller;
  frame.call = &op;
  frame.depth = caller.depth + 1;
  frame.lanes = lanes;
  frame.users_call = op.site->is_users ? op.site->place : caller.users_call;
  for (unsigned i = 0; i < code.parameters.size(); ++i) {
    copy_word(warp, frame, code.parameters[i], caller, op.source(first_argument + i), lanes);
  }
  warp.executor->hang_check.count_call(warp, op);
  warp.active &= ~lanes;
  warp.must_reschedule = true;
  warp.park({enter(warp, *code.entry), &frame, lanes});
}

void run_direct_call(Registers& registers, const Op& op, LaneMask lanes) {
  call(warp_of(registers), op, 0, *op.state<FunctionSource*>(), lanes);
}

/// The first source is the function's address.
void run_indirect_call(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  require_defined(warp, op, op.source(0), lanes, "decides which function is called");
  for (LaneMask rest = lanes; rest != 0;) {
    const auto address = warp.get<std::uint64_t>(op.source(0), first_lane(rest));
    FunctionSource* callee = warp.grid->program.function_at(address);
    if (callee == nullptr || callee->syntax->is_kernel) {
      warp.checks->findings.stop(
          warp.fault(FaultKind::out_of_bounds, op, first_lane(rest),
                     fmt::format("a call to {:#x}, which is not a device function", address)));
    }
    const LaneMask alike = rest & lanes_with(warp, op.source(0), address);
    call(warp, op, 1, *callee, alike);
    rest &= ~alike;
  }
}

struct BuiltinCall {
  const Builtin* builtin = nullptr;
  std::uint32_t wide_arguments = 0;  ///< Bit i is set if argument i takes two words.
};

void run_builtin(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  const auto [builtin, wide_arguments] = op.state<BuiltinCall>();
  for (unsigned i = 0; i < op.sources; ++i) {
    require_defined(warp, op, op.source(i), lanes, "is passed to a library function");
  }
  std::vector<std::uint64_t> arguments(builtin->arguments);
  for (const unsigned lane : EachLane{lanes}) {
    unsigned word = 0;
    for (unsigned i = 0; i < arguments.size(); ++i) {
      arguments[i] = warp.bits(op.source(word++), lane);
      if ((wide_arguments >> i & 1) != 0) arguments[i] |= warp.bits(op.source(word++), lane) << 32;
    }
    const std::uint64_t result = builtin->function({warp, op, lane}, arguments);
    for (unsigned i = 0; i < op.dests; ++i) warp.set_bits(op.dest(i), lane, result >> (32 * i));
  }
  for (unsigned i = 0; i < op.dests; ++i) warp.frame->undefined.define(op.dest(i), lanes);
}

const std::vector<Slot>& words_of(Decoder& d, const ptx::Operand& operand) {
  const std::vector<Slot>* words =
      operand.kind == Kind::body_variable ? d.builder().parameter_words(operand.index) : nullptr;
  if (words == nullptr) d.reject("an argument or result that is not a .param variable");
  return *words;
}

void append_words(Decoder& d, std::span<const ptx::Operand> variables, std::vector<Slot>& slots) {
  for (const ptx::Operand& variable : variables) {
    const std::vector<Slot>& words = words_of(d, variable);
    slots.insert(slots.end(), words.begin(), words.end());
  }
}

BuiltinCall builtin_call(Decoder& d, std::string_view name, std::span<const ptx::Operand> arguments,
                         std::size_t result_words) {
  BuiltinCall call{Builtin::find(name)};
  if (call.builtin == nullptr || call.builtin->arguments != arguments.size() || result_words > 2) {
    d.reject(fmt::format("of {}, which is not defined", pretty_name(name)));
  }
  for (unsigned i = 0; i < arguments.size(); ++i) {
    const std::size_t words = words_of(d, arguments[i]).size();
    if (words != 1 && words != 2) d.reject(fmt::format("of {} with a structure", name));
    call.wide_arguments |= (words == 2 ? 1U : 0U) << i;
  }
  return call;
}

void decode_call(Decoder& d) {
  d.take("uni");
  FunctionBuilder& builder = d.builder();
  std::size_t next = 0;
  const auto take_list = [&]() -> std::span<const ptx::Operand> {
    if (next == d.operand_count() || d.operand(next).kind != Kind::list) return {};
    return d.operand(next++).elements;
  };
  std::vector<Slot> results;
  append_words(d, take_list(), results);
  const ptx::Operand& target = d.operand(next++);
  const std::span<const ptx::Operand> arguments = take_list();
  std::vector<Slot> sources;
  if (target.kind != Kind::function) sources.push_back(d.source(target, Type::u64));
  append_words(d, arguments, sources);

  Module& module = *builder.function().module;
  if (target.kind != Kind::function) {
    builder.push_own(Flow::control, run_indirect_call, results, sources);
  } else if (FunctionSource* callee = module.function(target.index)) {
    if (callee->syntax->is_kernel) d.reject("of a kernel");
    builder.push_own(Flow::control, run_direct_call, results, sources, callee);
  } else {
    const std::string_view name = module.syntax().functions[target.index].name;
    builder.push_own(Flow::plain, run_builtin, results, sources,
                     builtin_call(d, name, arguments, results.size()));
  }
}

/// Its sources are the results.
void run_return(Registers& registers, const Op& op, LaneMask lanes) {
  Warp& warp = warp_of(registers);
  CallFrame& frame = *warp.frame;
  const Op& call = *frame.call;
  for (unsigned i = 0; i < call.dests; ++i) {
    copy_word(warp, *frame.caller, call.dest(i), frame, op.source(i), lanes);
  }
  warp.active &= ~lanes;
  warp.must_reschedule = true;
  warp.park({&call + 1, frame.caller, lanes});
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) warp.executor->release(frame);
}

void decode_return(Decoder& d) {
  d.take("uni");
  FunctionBuilder& builder = d.builder();
  const ptx::Function& function = *builder.function().syntax;
  std::vector<Slot> results;
  for (std::size_t i = 0; i < function.results.size(); ++i) {
    const auto index = static_cast<std::uint32_t>(function.parameters.size() + i);
    const ptx::Operand result{.kind = Kind::body_variable, .index = index};
    append_words(d, {&result, 1}, results);
  }
  builder.push_own(Flow::control, function.is_kernel ? run_exit : run_return, {}, results);
  builder.ends_path();
}

const Family calls{"call", decode_call};
const Family returns{"ret", decode_return};

}  // namespace
}  // namespace wf::sim
