// What an instruction family uses to turn one PTX instruction into ops.
//
//   void decode_popc(Decoder& d) {
//     const ptx::Type type = d.take_type();
//     if (type != ptx::Type::b32) d.reject();
//     d.map([](std::uint32_t a) { return std::popcount(a); },
//           {d.dest(0, ptx::Type::u32)}, {d.source(1, type)});
//   }
//   const Family popc{"popc", decode_popc};
//
// Guards, definedness, coverage and tracing need no code in a family. One instruction may emit
// several ops, joined by temporaries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "simulator/engine/op.hpp"
#include "simulator/instructions/decode/lanewise.hpp"
#include "simulator/ptx/module.hpp"

namespace wf::sim {

class FunctionBuilder;

/// A braced list or a vector of slots, for the length of one call.
struct Slots : std::span<const Slot> {
  Slots() = default;
  Slots(const std::initializer_list<Slot>& slots) : span(slots.begin(), slots.size()) {}
  Slots(const std::vector<Slot>& slots) : span(slots) {}
  Slots(std::span<const Slot> slots) : span(slots) {}
};

/// A memory operand: each lane's `base` plus `offset`. `base` has 4- or 8-byte lanes.
struct Address {
  ptx::Space space = ptx::Space::generic;
  Slot base;
  std::int64_t offset = 0;
};

class Decoder {
 public:
  Decoder(FunctionBuilder& builder, const ptx::Instruction& instruction);

  [[nodiscard]] const ptx::Instruction& instruction() const { return instruction_; }
  [[nodiscard]] std::string_view opcode() const { return instruction_.opcode; }
  [[nodiscard]] std::size_t operand_count() const { return instruction_.operands.size(); }
  /// Rejects the instruction if it has no such operand.
  [[nodiscard]] const ptx::Operand& operand(std::size_t index) const;
  /// Gives up: running the instruction will be an `unsupported` fault that names it.
  [[noreturn]] void reject(std::string_view why = {}) const;

  // Modifiers. One that is left untaken makes the instruction unsupported.

  bool take(std::string_view modifier);
  /// Takes the instruction's first untaken modifier that is among `choices`, and gives its index.
  std::optional<std::size_t> take_one_of(std::initializer_list<std::string_view> choices);
  /// Takes the first untaken modifier that starts with `prefix`.
  std::optional<std::string_view> take_prefixed(std::string_view prefix);
  /// Takes the first untaken type, or rejects.
  ptx::Type take_type();
  /// Takes a state space. With none, it is generic.
  ptx::Space take_space();

  // Operands, read or written as `type`. A source is a register, `!p`, an immediate (converted to
  // `type`), a special register or a symbol's address. A destination is a register or `_`. A 64-bit
  // register under a narrower type is truncated, or extended by the type's sign.

  Slot source(const ptx::Operand& operand, ptx::Type type);
  Slot dest(const ptx::Operand& operand, ptx::Type type);
  Slot source(std::size_t index, ptx::Type type) { return source(operand(index), type); }
  Slot dest(std::size_t index, ptx::Type type) { return dest(operand(index), type); }
  /// The elements of `{a, b}` or `p|q`, or a lone operand.
  std::vector<Slot> sources(std::size_t index, ptx::Type type);
  std::vector<Slot> dests(std::size_t index, ptx::Type type);
  Address address(std::size_t index, ptx::Space space);

  Slot constant(std::uint64_t bits, ptx::Type type);
  Slot temporary(ptx::Type type);
  /// The carry flag, a predicate that can be read and written.
  Slot carry();
  /// %laneid.
  Slot lane_id();

  // Ops.

  /// Emits `dests = function(sources...)` in each lane. `function` is a lambda whose parameter and
  /// result types (bool, integers, float, double; a std::pair for two results) match the slots'
  /// widths. It may capture `Op::state_bytes` by value.
  ///
  /// It is also compiled as vector code that runs on all 32 lanes, so it must be cheap, and must
  /// not trap whatever its arguments are. `Traits::primitive` may say what it computes.
  template <typename Function>
  void map(Function function, Slots dests, Slots sources, Traits traits = {}) {
    using Made = Lanewise<Function>;
    emit_lanewise(Made::portable, vector_handler<Made::vector>, shape_of<Made>(), dests, sources,
                  traits, bytes_of(function));
  }

  /// Like `map`, one active lane at a time. Half the code, for what is rare, slow or may trap.
  template <typename Function>
  void map_scalar(Function function, Slots dests, Slots sources, Traits traits = {}) {
    using Made = Lanewise<Function>;
    emit_lanewise(Made::portable, nullptr, shape_of<Made>(), dests, sources, traits,
                  bytes_of(function));
  }

  /// Emits a handler of the whole warp. It finds `state` in `Op::state`.
  template <typename State = char>
  void emit(Handler handler, Slots dests, Slots sources, Traits traits = {},
            const State& state = {}) {
    emit_op(handler, dests, sources, traits, bytes_of(state));
  }
  /// Whether handlers marked WARPFUZZ_VECTOR_CODE may be emitted.
  [[nodiscard]] bool uses_vector_code() const;

  /// Emits `dest = source` for slots of one width. It often costs nothing at run time.
  void copy(Slot dest, Slot source);

  /// Emits a checked load or store of consecutive elements of `type`, 1 to 32 bytes in all and
  /// aligned to that size, in those of the running lanes that are in `only`.
  void load(const Address& address, ptx::Type type, Slots dests, LaneMask only = all_lanes);
  void store(const Address& address, ptx::Type type, Slots values, LaneMask only = all_lanes);
  /// Emits what `.sync.aligned` means: wait until all 32 lanes are here, else a `sync` fault. It
  /// orders the lanes' memory accesses as `__syncwarp` does.
  void converge();

  /// For the families that the engine itself defines.
  [[nodiscard]] FunctionBuilder& builder() const { return builder_; }
  /// Rejects the instruction if a modifier is left.
  void finish() const;

 private:
  struct LanewiseShape {
    unsigned dests = 0;
    unsigned sources = 0;
    std::uint32_t wide_operands = 0;
    bool counts_specials = false;
  };

  template <typename Made>
  static constexpr LanewiseShape shape_of() {
    return {Made::dests, Made::sources, Made::wide_operands(), Made::counts_specials};
  }

  template <typename State>
  static std::span<const std::byte> bytes_of(const State& state) {
    static_assert(std::is_trivially_copyable_v<State> && sizeof(State) <= Op::state_bytes);
    return {reinterpret_cast<const std::byte*>(&state), sizeof(State)};
  }

  template <typename Accept>
  std::optional<std::string_view> take_if(Accept accept);
  void emit_lanewise(Handler portable, Handler vector, LanewiseShape shape, Slots dests,
                     Slots sources, Traits traits, std::span<const std::byte> state);
  void emit_op(Handler handler, Slots dests, Slots sources, Traits traits,
               std::span<const std::byte> state, bool counts_specials = false);

  FunctionBuilder& builder_;
  const ptx::Instruction& instruction_;
  std::uint64_t taken_ = 0;  ///< Bit i stands for modifier i.
};

/// Registers, at start-up, the function that decodes an opcode.
struct Family {
  using Decode = void (*)(Decoder&);

  Family(std::string_view opcode, Decode decode);
  Family(std::initializer_list<std::string_view> opcodes, Decode decode);

  /// Null for an unknown opcode.
  static Decode find(std::string_view opcode);
};

}  // namespace wf::sim
