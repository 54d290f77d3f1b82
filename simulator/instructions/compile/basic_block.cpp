#include "simulator/instructions/compile/basic_block.hpp"

#include <algorithm>

#include "simulator/engine/jit.hpp"
#include "simulator/engine/shortcuts.hpp"
#include "simulator/instructions/compile/branch.hpp"
#include "simulator/instructions/compile/primitives.hpp"

namespace wf::sim {
namespace {

using Xbyak::Label;
using Xbyak::Reg32;
using Ops = std::span<const Op>;

/// A longer run is a loop over the quarters, which spares the host's instruction cache.
constexpr std::size_t longest_unrolled_run = 12;
/// Where a run collects the lanes of the selects that it counts.
constexpr std::array select_lanes{Xbyak::Operand::ESI, Xbyak::Operand::EDI, Xbyak::Operand::R10D,
                                  Xbyak::Operand::R11D};

Primitive::Kind kind_of(const Op& op) { return op.site->traits.primitive.kind; }

bool is_same(Slot a, Slot b) { return a.bank == b.bank && a.offset == b.offset; }

class BlockCompiler {
 public:
  BlockCompiler(Assembler& assembler, const Warp& warp, bool is_masked)
      : x_(assembler),
        warp_(warp),
        code_(*warp.frame->code),
        is_masked_(is_masked),
        counts_(assembler.workspace.gathers_coverage()) {}

  std::vector<EntryPoint> compile(Ops ops) {
    std::vector<EntryPoint> points;
    x_.align(16);
    first_ = {ops.data(), x_.getCurr()};
    const Op* const end = ops.data() + ops.size();
    while (!ops.empty()) {
      points.push_back({ops.data(), x_.getCurr()});
      const Ops run = ops.first(length_of_run(ops));
      ops = ops.subspan(run.size());
      if (ops.empty() || is_inline(ops.front())) {
        emit_run(run, nullptr);
        continue;
      }
      emit_run_and(run, ops.front());
      ops = ops.subspan(1);
    }
    if (end[-1].flow != Flow::branch) {
      x_.set(x_.rax, end);
      x_.jmp(x_.workspace.leave);
    }
    x_.emit_asides();
    return points;
  }

 private:
  [[nodiscard]] bool is_inline(const Op& op) const {
    switch (kind_of(op)) {
      case Primitive::none:
      case Primitive::access: return false;
      case Primitive::count_result:
        return !counts_ || (!op.is_guarded && op.source(0).type == ptx::Type::f32);
      default: return !counts_ || !op.is_guarded || op.counter == 0;
    }
  }

  [[nodiscard]] bool is_counted_select(const Op& op) const {
    return counts_ && kind_of(op) == Primitive::count_select;
  }

  /// A run's selects are counted after it, which shows if a later op has one of their counters.
  [[nodiscard]] std::size_t length_of_run(Ops ops) const {
    std::vector<std::uint32_t> selects;
    const auto ends_run = [&](const Op& op) {
      if (!is_inline(op)) return true;
      if (is_counted_select(op)) {
        selects.push_back(op.counter);
        return selects.size() > select_lanes.size();
      }
      return op.counter != 0 && std::ranges::any_of(selects, [&](std::uint32_t counter) {
               return ((counter - op.counter + 2) & warp_.counter_mask) <= 4;
             });
    };
    return std::ranges::find_if(ops, ends_run) - ops.begin();
  }

  /// Also sets `host::passing` for `next`, if that is guarded.
  void emit_run(Ops run, const Op* next) {
    const Op* guarded = next != nullptr && next->is_guarded ? next : nullptr;
    if (run.empty() && guarded == nullptr) return;
    load_bank(Bank::thread, host::thread_bank, run);
    load_bank(Bank::block, host::block_bank, run);
    if (run.size() <= longest_unrolled_run) {
      for (unsigned index = 0; index < quarters; ++index) emit_quarter(run, guarded, index);
    } else {
      emit_loop(run, guarded);
    }

    unsigned selects = 0;
    for (const Op& op : run) {
      if (is_counted_select(op)) count_select(op, Reg32(select_lanes.at(selects++)));
    }
    if (guarded == nullptr) return;
    guarded->guard_negated ? x_.andn(host::passing, host::passing, host::active)
                           : x_.and_(host::passing, host::active);
  }

  void load_bank(Bank bank, const Xbyak::Reg64& to, Ops run) {
    const auto uses_bank = [&](const Op& op) {
      return std::ranges::count(op.all_slots(), bank, &Slot::bank) != 0;
    };
    if (std::ranges::any_of(run, uses_bank)) x_.mov(to, x_.ptr[host::warp + bank_offset(bank)]);
  }

  void emit_loop(Ops run, const Op* guarded) {
    const auto selects =
        std::ranges::count_if(run, [&](auto& op) { return is_counted_select(op); });
    for (const auto lanes : std::span(select_lanes).first(selects)) x_.mov(Reg32(lanes), 0);
    if (guarded != nullptr) x_.mov(host::passing, 0);
    x_.mov(host::quarter, 0);
    const Label again = x_.L();
    emit_quarter(run, guarded, std::nullopt);
    x_.add(host::quarter, vector_bytes);
    x_.cmp(host::quarter, quarters * vector_bytes);
    x_.jne(again);
  }

  void emit_quarter(Ops run, const Op* guarded, std::optional<unsigned> index) {
    Quarter quarter(x_, code_, is_masked_, index);
    unsigned selects = 0;
    for (const Op& op : run) {
      if (op.dests != 0) {
        emit_primitive(quarter, op);
      } else if (is_counted_select(op)) {
        quarter.collect(op.source(0), Reg32(select_lanes.at(selects++)));
      } else if (counts_) {
        quarter.count_specials(quarter.in_register(op.source(0)), op.counter, false);
      }
      quarter.end_op(op);
    }
    if (guarded != nullptr) {
      const Slot guard = guarded->guard();
      quarter.collect(guard, host::passing);
      const auto is_guard = [&](Slot slot) { return is_same(slot, guard); };
      if (guard.is_last_use && std::ranges::count_if(guarded->all_slots(), is_guard) == 1)
        quarter.forget(guard);
    }
    quarter.end_run();
  }

  void count_select(const Op& op, const Reg32& holding) {
    x_.set(x_.rcx, x_.workspace.counter(op, some_jump));
    x_.set(x_.rax, x_.workspace.counter(op, none_jump));
    x_.and_(holding, host::active);
    x_.cmovz(x_.rcx, x_.rax);
    x_.set(x_.rax, x_.workspace.counter(op, all_jump));
    x_.cmp(holding, host::active);
    x_.cmove(x_.rcx, x_.rax);
    x_.count();
  }

  /// `op` follows the run, and is no primitive.
  void emit_run_and(Ops run, const Op& op) {
    const Ops indexing = kind_of(op) == Primitive::access ? indexing_of(run, op) : Ops{};
    emit_run(run.first(run.size() - indexing.size()), &op);
    if (op.flow == Flow::branch) return emit_branch(x_, warp_, op, is_masked_, first_);
    Label& done = x_.new_label();
    if (op.is_guarded) x_.jz(done);
    const auto emit_call = [this, indexing, &op] {
      emit_run(indexing, nullptr);
      x_.vzeroupper();
      call(reinterpret_cast<const void*>(Jit::run_handler), op);
      x_.test(x_.rax, x_.rax);
      x_.jnz(x_.workspace.leave);
    };
    if (emit_shortcut(op, indexing)) {
      x_.test(x_.al, x_.al);
      x_.jz(x_.aside([this, emit_call, &done] {
        emit_call();
        x_.jmp(done);
      }));
    } else {
      emit_call();
    }
    x_.L(done);
  }

  void call(const void* function, const Op& op) {
    x_.mov(x_.rdi, host::warp);
    x_.set(x_.rsi, &op);
    x_.mov(x_.edx, op.is_guarded ? host::passing : host::active);
    x_.set(x_.rax, function);
    x_.call(x_.rax);
  }

  /// The last two ops of the run if they only compute the address `array + index * bytes`, which a
  /// shortcut has no need of. Else none.
  [[nodiscard]] Ops indexing_of(Ops run, const Op& access) const {
    if (run.size() < 2) return {};
    const Op& product = run.end()[-2];
    const Op& sum = run.back();
    if (kind_of(product) != Primitive::multiply_wide || kind_of(sum) != Primitive::add ||
        product.is_guarded || sum.is_guarded) {
      return {};
    }
    const auto is_only_use = [](const Op& user, Slot made) {
      const auto reads = [&](Slot slot) { return is_same(slot, made); };
      const std::span<const Slot> sources(user.slots + user.dests, user.sources);
      return std::ranges::count_if(sources, reads) == 1 &&
             std::ranges::find_if(sources, reads)->is_last_use;
    };
    const bool is_indexing =
        product.source(0).bank == Bank::frame &&
        is_immediate(product.source(1), access.state<Access>().bytes()) &&
        is_only_use(sum, product.dest()) && array_of(sum).bank == Bank::constant &&
        is_same(access.source(0), sum.dest()) && is_only_use(access, sum.dest());
    return is_indexing ? run.last(2) : Ops{};
  }

  static Slot array_of(const Op& sum) {
    return sum.source(sum.source(0).bank == Bank::constant ? 0 : 1);
  }

  /// A launch constant is zero in the code's own bank.
  [[nodiscard]] bool is_immediate(Slot slot, std::uint32_t nonzero) const {
    return slot.bank == Bank::constant &&
           *reinterpret_cast<const std::uint32_t*>(&code_.constants[slot.offset]) == nonzero;
  }

  /// Returns whether the op has one.
  bool emit_shortcut(const Op& op, Ops indexing) {
    if (kind_of(op) != Primitive::access) return false;
    const Slot bases = (indexing.empty() ? op : indexing.front()).source(0);
    Addressing addressing = bases.lane_bytes == 8 ? Addressing::wide : Addressing::narrow;
    if (!indexing.empty()) {
      const bool is_signed = indexing.front().site->traits.primitive.is_signed;
      addressing = is_signed ? Addressing::signed_index : Addressing::unsigned_index;
    }
    const Shortcut shortcut = shortcut_for(op.state<Access>(), addressing);
    if (shortcut == nullptr) return false;
    x_.mov(x_.rcx, x_.ptr[host::warp + bank_offset(bases.bank)]);
    x_.add(x_.rcx, bases.offset);
    if (!indexing.empty())
      x_.mov(x_.r8, x_.ptr[host::constant_bank + array_of(indexing.back()).offset]);
    call(reinterpret_cast<const void*>(shortcut), op);
    return true;
  }

  Assembler& x_;
  const Warp& warp_;
  const Code& code_;
  const bool is_masked_;
  const bool counts_;  ///< Whether coverage is gathered.
  EntryPoint first_;
};

}  // namespace

CompiledBlock compile_basic_block(std::span<std::byte> memory, Workspace& workspace,
                                  const Warp& warp, std::span<const Op> ops, bool is_masked) try {
  Assembler assembler(memory, workspace);
  if (workspace.enter == nullptr) assembler.emit_routines();
  std::vector<EntryPoint> points = BlockCompiler(assembler, warp, is_masked).compile(ops);
  return {assembler.getSize(), std::move(points)};
} catch (const Xbyak::Error& error) {
  if (error != Xbyak::ERR_CODE_IS_TOO_BIG) throw;
  return {};
}

}  // namespace wf::sim
