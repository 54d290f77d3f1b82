// Keeps eight lanes of a warp's registers in the host's, through a run of primitives.
//
// A lasting register is stored as soon as it is written. A passing one is stored only if it has to
// make room, or is read after the run.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>

#include "simulator/engine/code.hpp"
#include "simulator/instructions/compile/assembler.hpp"

namespace wf::sim {

/// A vector in a register or in memory.
struct Vector {
  std::variant<Xbyak::Ymm, Xbyak::Address> place;

  operator const Xbyak::Operand&() const {
    return std::visit([](const auto& each) -> const Xbyak::Operand& { return each; }, place);
  }
};

/// A `half` is 0, or 1 for the upper four of 64-bit lanes. The registers that these functions give
/// stay as they are until `keep_only` or `end_op`, and only one from `fresh` may be written.
class Quarter {
 public:
  /// What a float's NaNs may look like.
  enum class Nans : std::uint8_t { exact, any };

  /// With no `index`, the code is for the quarter that `host::quarter` says.
  Quarter(Assembler& assembler, const Code& code, bool is_masked, std::optional<unsigned> index);

  Vector value(Slot slot, unsigned half = 0, Nans nans = Nans::exact);
  Xbyak::Ymm in_register(Slot slot, unsigned half = 0, Nans nans = Nans::exact);
  /// A fresh register with four of a narrow slot's lanes, extended to 64 bits.
  Xbyak::Ymm widened(Slot slot, unsigned half, bool is_signed);
  Xbyak::Ymm fresh();
  void keep_only(std::initializer_list<Xbyak::Ymm> results);

  /// Makes `result`, a fresh register, the value of `dest`. With `Nans::any`, its NaNs are still to
  /// be made canonical.
  void define(Slot dest, unsigned half, const Xbyak::Ymm& result, Nans nans = Nans::exact);
  void end_op(const Op& op);
  void forget(Slot slot);
  /// Stores what is still to be read.
  void end_run();

  /// Counts the special values among `floats`, which may have their NaNs made canonical too.
  void count_specials(const Xbyak::Ymm& floats, std::uint32_t counter, bool makes_canonical);
  /// After the last quarter, `lanes` are those in which `predicate` holds. A loop over the
  /// quarters must clear them first.
  void collect(Slot predicate, const Xbyak::Reg32& lanes);

  Assembler& x;

 private:
  /// Names a vector of some bank, or of idle lanes.
  using Key = std::uint64_t;

  struct Held {
    std::optional<Key> key;
    std::optional<Xbyak::Address> unstored;  ///< Where it belongs.
    Nans nans = Nans::exact;
    unsigned last_use = 0;  ///< A value of `now_`.
  };

  static Key key_of(Slot slot, unsigned half);
  [[nodiscard]] Xbyak::RegExp address(Slot slot, unsigned half) const;
  [[nodiscard]] Xbyak::RegExp in_quarter(const Xbyak::RegExp& first, unsigned vectors) const;
  std::optional<Xbyak::Ymm> find(Key key, Nans nans = Nans::exact);
  Xbyak::Ymm idle_lanes(Slot dest, unsigned half);
  void make_exact(int index);
  void store(int index);

  const Code& code_;
  bool is_masked_;
  std::optional<unsigned> index_;
  std::array<Held, 14> held_;  ///< All but the two scratch registers.
  unsigned now_ = 1;
};

}  // namespace wf::sim
