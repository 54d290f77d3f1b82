#include "simulator/instructions/compile/assembler.hpp"

#include <algorithm>
#include <ranges>

#include "simulator/engine/float_layout.hpp"
#include "simulator/engine/jit.hpp"

namespace wf::sim {
namespace {

constexpr std::uint32_t infinity = 0x7f800000;

/// The last only aligns the stack for calls.
std::array<Xbyak::Reg64, 7> saved_registers() {
  return {host::warp,           host::frame_bank,      host::constant_bank,
          host::active.cvt64(), host::passing.cvt64(), host::workspace,
          host::quarter};
}

}  // namespace

Assembler::Assembler(std::span<std::byte> memory, Workspace& workspace)
    : CodeGenerator(memory.size(), memory.data()), workspace(workspace) {
  setDefaultJmpNEAR(true);
}

Xbyak::Address Assembler::wide_words(std::uint64_t bits) {
  const Workspace::Vector vector{bits, bits, bits, bits};
  const std::span known(workspace.constants.data(), workspace.constant_count);
  const std::size_t index = std::ranges::find(known, vector) - known.begin();
  if (index == known.size()) workspace.constants.at(workspace.constant_count++) = vector;
  return ptr[host::workspace + offsetof(Workspace, constants) + index * vector_bytes];
}

void Assembler::make_nans_canonical(const Xbyak::Ymm& floats) {
  vcmpunordps(host::scratch, floats, floats);
  vblendvps(floats, floats, words(0x7fffffff), host::scratch);
}

const Xbyak::Label& Assembler::aside(std::function<void()> emit) {
  return *asides_.emplace_back(&new_label(), std::move(emit)).first;
}

void Assembler::emit_asides() {
  for (; !asides_.empty(); asides_.pop_front()) {
    L(*asides_.front().first);
    asides_.front().second();
  }
}

void Assembler::emit_routines() {
  emit_enter();
  emit_leave();
  emit_resume();
  emit_count_specials();
}

void Assembler::find_idle_lanes() {
  mov(edx, ptr[host::warp + offsetof(Warp, gone)]);
  or_(edx, host::active);
  xor_(edx, all_lanes);
}

void Assembler::emit_masked_jump() {
  Xbyak::Label distances;
  vmovd(xmm0, edx);
  vpbroadcastd(ymm0, xmm0);
  for (unsigned quarter = 0; quarter < quarters; ++quarter) {
    vpsllvd(ymm1, ymm0, ptr[rip + distances + static_cast<int>(quarter * vector_bytes)]);
    vmovups(ptr[host::workspace + offsetof(Workspace, idle) + quarter * vector_bytes], ymm1);
  }
  jmp(rcx);
  align(vector_bytes);
  L(distances);
  for (unsigned lane = 0; lane < warp_size; ++lane) dd(warp_size - 1 - lane);
}

void Assembler::emit_enter() {
  Xbyak::Label masked;
  workspace.enter = getCurr();
  for (const Xbyak::Reg64& saved : saved_registers()) push(saved);
  mov(host::warp, rdi);
  mov(host::frame_bank, ptr[rdi + bank_offset(Bank::frame)]);
  mov(host::constant_bank, ptr[rdi + bank_offset(Bank::constant)]);
  mov(host::active, ptr[rdi + offsetof(Warp, active)]);
  set(host::workspace, &workspace);
  find_idle_lanes();
  jnz(masked, T_SHORT);
  jmp(rsi);
  L(masked);
  mov(rcx, rsi);
  emit_masked_jump();
}

void Assembler::emit_resume() {
  const auto find_code = [&](bool is_masked) {
    mov(rcx, ptr[rcx + offsetof(JitEntry, code) + (is_masked ? sizeof(void*) : 0)]);
    test(rcx, rcx);
    jz(workspace.leave);
  };
  Xbyak::Label masked;
  workspace.resume = getCurr();
  mov(ptr[host::warp + offsetof(Warp, active)], host::active);
  find_idle_lanes();
  jnz(masked, T_SHORT);
  find_code(false);
  jmp(rcx);
  L(masked);
  find_code(true);
  emit_masked_jump();
}

/// A `Stop` is returned in rax and rdx.
void Assembler::emit_leave() {
  const auto finish = [&] {
    vzeroupper();
    const auto saved = saved_registers();
    for (const Xbyak::Reg64& each : std::views::reverse(saved)) pop(each);
    ret();
  };
  workspace.leave = getCurr();
  xor_(edx, edx);
  finish();

  workspace.leave_at_branch = getCurr();
  mov(edx, host::passing);
  bts(rdx, 32);
  finish();
}

void Assembler::emit_count_specials() {
  using Class = FloatLayout::Class;
  const Xbyak::Ymm& found = host::other_scratch;
  const auto count = [&](Class kind) {
    Xbyak::Label none;
    test(dl, sil);
    jz(none, T_SHORT);
    lea(edx, ptr[rax + static_cast<unsigned>(kind)]);
    and_(edx, workspace.counters.size() - 1);
    or_(byte[rdi + rdx], 1);
    L(none);
  };
  workspace.count_specials = getCurr();
  push(rsi);
  push(rdi);
  mov(rdx, host::quarter);
  shr(edx, 2);
  shrx(esi, host::active, edx);
  set(rdi, workspace.counters.data());

  vpcmpgtd(found, host::scratch, words(infinity));
  vmovmskps(edx, found);
  count(Class::nan);
  vpcmpeqd(found, host::scratch, words(infinity));
  vmovmskps(edx, found);
  count(Class::infinite);
  // This makes zero the greatest of signed numbers, and the subnormals the least.
  vpaddd(found, host::scratch, words(0x7fffffff));
  vpcmpgtd(found, found, words(0x807ffffe));
  vmovmskps(edx, found);
  not_(edx);
  count(Class::subnormal);
  pop(rdi);
  pop(rsi);
  ret();
}

}  // namespace wf::sim
