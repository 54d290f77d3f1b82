#include "simulator/instructions/compile/branch.hpp"

#include "simulator/engine/jit.hpp"

namespace wf::sim {
namespace {

using Xbyak::Label;

class BranchCompiler {
 public:
  BranchCompiler(Assembler& assembler, const Warp& warp, const Op& op, bool is_masked,
                 EntryPoint start)
      : x_(assembler),
        warp_(warp),
        op_(op),
        is_masked_(is_masked),
        start_(start),
        give_up_(assembler.aside([&x = assembler, &op] {
          x.set(x.rax, &op);
          x.jmp(x.workspace.leave_at_branch);
        })) {}

  void emit() const {
    const auto [taken, next] = op_.state<Branch>();
    if (!op_.is_guarded) return jump(*taken, all_jump);
    Label not_all;
    Label some;
    x_.cmp(host::passing, host::active);
    x_.jne(not_all);
    jump(*taken, all_jump);
    x_.L(not_all);
    x_.test(host::passing, host::passing);
    x_.jnz(taken == next ? give_up_ : some);
    jump(*next, none_jump);
    if (taken == next) return;
    x_.L(some);
    taken->first < next->first ? part(*taken, *next) : part(*next, *taken);
  }

 private:
  [[nodiscard]] Xbyak::Address member(std::size_t offset, const Xbyak::AddressFrame& size) const {
    return size[host::warp + offset];
  }
  [[nodiscard]] Xbyak::Address meeting() const { return member(offsetof(Warp, meeting), x_.qword); }
  [[nodiscard]] Xbyak::Address path_count() const {
    return member(offsetof(Warp, path_count), x_.dword);
  }
  /// Of the first path.
  [[nodiscard]] Xbyak::Address of_path(std::size_t offset, const Xbyak::AddressFrame& size) const {
    return member(offsetof(Warp, path_storage) + offset, size);
  }
  [[nodiscard]] const JitEntry& entry_of(const BasicBlock& block) const {
    return warp_.frame->entries[block.first - warp_.frame->code->ops.data()];
  }

  /// Puts the warp's steps, with `added`, in rdx, unless the jump to `target` is then watched.
  void find_steps(const BasicBlock& target, std::uint32_t added) const {
    x_.mov(x_.rdx, member(offsetof(Warp, steps), x_.qword));
    x_.add(x_.rdx, added);
    if (target.first > &op_) return;
    x_.cmp(x_.rdx, member(offsetof(Warp, watch.next_look), x_.qword));
    x_.jae(give_up_);
  }

  /// Keeps those steps. There is no giving up after this.
  void count(BranchOutcome outcome, std::initializer_list<const BasicBlock*> entered) const {
    x_.mov(member(offsetof(Warp, steps), x_.qword), x_.rdx);
    if (op_.is_guarded && x_.workspace.gathers_coverage()) {
      x_.set(x_.rcx, x_.workspace.counter(op_, outcome));
      x_.count();
    }
    if (!warp_.counts_entries) return;
    x_.mov(x_.rdx, x_.ptr[host::workspace + offsetof(Workspace, case_number)]);
    for (const BasicBlock* block : entered) {
      x_.set(x_.rcx, block->entries);
      x_.inc(x_.qword[x_.rcx + offsetof(EntryCount, hits)]);
      x_.mov(x_.ptr[x_.rcx + offsetof(EntryCount, last_case)], x_.rdx);
    }
  }

  void jump(const BasicBlock& target, BranchOutcome outcome) const {
    const void* const& code = entry_of(target).code[is_masked_];
    const bool is_compiled = target.first == start_.op || code != nullptr;
    if (is_masked_ || !is_compiled) x_.set(x_.rax, target.first);
    // Where all live lanes run, there are no others to meet.
    if (is_masked_) {
      x_.cmp(x_.rax, meeting());
      x_.jae(x_.aside([*this, &target, outcome] { meet(target, outcome); }));
    }
    find_steps(target, target.steps);
    count(outcome, {&target});
    if (is_compiled) return x_.jmp(code != nullptr ? code : start_.code);
    x_.set(x_.rcx, static_cast<const void*>(&code));
    x_.mov(x_.rcx, x_.ptr[x_.rcx]);
    x_.test(x_.rcx, x_.rcx);
    x_.jz(x_.workspace.leave);
    x_.jmp(x_.rcx);
  }

  /// rax, which is `target`, has just been compared with `Warp::meeting`.
  void meet(const BasicBlock& target, BranchOutcome outcome) const {
    x_.jne(give_up_);
    x_.cmp(path_count(), 1);
    x_.jne(give_up_);
    find_steps(target, target.steps);
    count(outcome, {&target});
    x_.or_(host::active, of_path(offsetof(Path, lanes), x_.dword));
    x_.mov(path_count(), 0);
    x_.mov(meeting(), past_all_ops);
    resume(target);
  }

  /// The lanes for `later` join the only path if it is there, and else make it.
  void part(const BasicBlock& earlier, const BasicBlock& later) const {
    const Xbyak::Reg32& waiting = x_.edi;
    Label joins;
    Label parked;
    find_steps(earlier, earlier.steps + later.steps);
    x_.mov(waiting, host::passing);
    if (&later != op_.state<Branch>().taken) x_.xor_(waiting, host::active);
    x_.set(x_.rax, later.first);
    x_.cmp(path_count(), 1);
    x_.je(joins);
    x_.ja(give_up_);
    x_.mov(x_.rcx, member(offsetof(Warp, frame), x_.qword));
    x_.mov(of_path(offsetof(Path, next), x_.qword), x_.rax);
    x_.mov(of_path(offsetof(Path, frame), x_.qword), x_.rcx);
    x_.mov(of_path(offsetof(Path, lanes), x_.dword), waiting);
    x_.mov(of_path(offsetof(Path, wait), x_.byte), static_cast<int>(Wait::nothing));
    x_.mov(path_count(), 1);
    x_.mov(meeting(), x_.rax);
    x_.jmp(parked);

    x_.L(joins);
    x_.cmp(x_.rax, meeting());
    x_.jne(give_up_);
    x_.or_(of_path(offsetof(Path, lanes), x_.dword), waiting);

    x_.L(parked);
    count(some_jump, {&earlier, &later});
    x_.xor_(host::active, waiting);
    resume(earlier);
  }

  void resume(const BasicBlock& target) const {
    x_.set(x_.rax, target.first);
    x_.set(x_.rcx, &entry_of(target));
    x_.jmp(x_.workspace.resume);
  }

  Assembler& x_;
  const Warp& warp_;
  const Op& op_;
  bool is_masked_;
  EntryPoint start_;
  const Label& give_up_;
};

}  // namespace

void emit_branch(Assembler& assembler, const Warp& warp, const Op& op, bool is_masked,
                 EntryPoint start) {
  BranchCompiler(assembler, warp, op, is_masked, start).emit();
}

}  // namespace wf::sim
