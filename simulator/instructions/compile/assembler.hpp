// x86-64 code for AVX2, and the conventions that all compiled code keeps.
#pragma once

#include <xbyak/xbyak.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>

#include "simulator/engine/compiled_code.hpp"

// Compiled code reads a `Warp`'s members, and Clang lays out a derived class as one would expect.
#pragma clang diagnostic ignored "-Winvalid-offsetof"

namespace wf::sim {

/// Where a warp has the address of a bank.
constexpr std::size_t bank_offset(Bank bank) {
  return offsetof(Registers, banks) + sizeof(std::byte*) * static_cast<unsigned>(bank);
}

/// What the host's registers hold.
namespace host {

// These survive calls.
inline constexpr Xbyak::Reg64 warp{Xbyak::Operand::RBX};
inline constexpr Xbyak::Reg64 frame_bank{Xbyak::Operand::RBP};
inline constexpr Xbyak::Reg64 constant_bank{Xbyak::Operand::R12};
inline constexpr Xbyak::Reg32 active{Xbyak::Operand::R13D};
inline constexpr Xbyak::Reg32 passing{Xbyak::Operand::R14D};  ///< The lanes that pass a guard.
inline constexpr Xbyak::Reg64 workspace{Xbyak::Operand::R15};

// These last for a run of primitives.
inline constexpr Xbyak::Reg64 quarter{Xbyak::Operand::RCX};  ///< Its offset among 32-bit lanes.
inline constexpr Xbyak::Reg64 thread_bank{Xbyak::Operand::R8};
inline constexpr Xbyak::Reg64 block_bank{Xbyak::Operand::R9};

// These last for a few instructions.
inline constexpr Xbyak::Ymm other_scratch{14};
inline constexpr Xbyak::Ymm scratch{15};

}  // namespace host

class Assembler : public Xbyak::CodeGenerator {
 public:
  /// Throws Xbyak::Error once `memory` is full.
  Assembler(std::span<std::byte> memory, Workspace& workspace);

  /// Sets the workspace's.
  void emit_routines();

  /// A vector with `bits` in every 32-bit lane, or in every 64-bit one.
  Xbyak::Address words(std::uint32_t bits) { return wide_words(bits * 0x100000001U); }
  Xbyak::Address wide_words(std::uint64_t bits);
  void set(const Xbyak::Reg64& to, const void* pointer) {
    mov(to, reinterpret_cast<std::uintptr_t>(pointer));
  }
  /// As `Registers::count`, of the counter that rcx points to.
  void count() {
    add(byte[rcx], 1);
    sbb(byte[rcx], 0);
  }
  /// Gives each NaN in `floats` the one pattern that instructions make.
  void make_nans_canonical(const Xbyak::Ymm& floats);

  /// The label of code that is seldom run, which `emit` will put after all the rest.
  const Xbyak::Label& aside(std::function<void()> emit);
  void emit_asides();
  /// One that lasts until then.
  Xbyak::Label& new_label() { return labels_.emplace_back(); }

  Workspace& workspace;

 private:
  void emit_enter();
  void emit_leave();
  void emit_resume();
  /// Jumps to rcx, with `Workspace::idle` set from edx.
  void emit_masked_jump();
  /// Sets edx, and the zero flag if it is empty.
  void find_idle_lanes();
  void emit_count_specials();

  std::deque<Xbyak::Label> labels_;
  std::deque<std::pair<Xbyak::Label*, std::function<void()>>> asides_;
};

}  // namespace wf::sim
