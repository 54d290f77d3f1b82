// Which bits of one call's registers are undefined.
#pragma once

#include <cstdint>
#include <vector>

#include "simulator/engine/code.hpp"
#include "simulator/memory/region.hpp"

namespace wf::sim {

/// What is undefined in one lane of one register.
struct Undefined {
  std::uint64_t bits = 0;
  OriginId origin = no_origin;

  explicit operator bool() const { return bits != 0; }
};

/// The bits of a lane that a value of `type` uses.
std::uint64_t bits_of(ptx::Type type);

/// Lanes that an undefined value has sent one way or the other, on their way to where both lead.
struct Detour {
  /// A register that depends on the way.
  struct Result {
    Slot slot;
    LaneMask lanes = 0;
  };

  /// Local bytes that a lane stores on one of the ways.
  struct Stored {
    Region* region = nullptr;
    Extent offsets;
    unsigned lane = 0;
  };

  const Op* join = nullptr;
  LaneMask lanes = 0;
  OriginId origin = no_origin;
  std::vector<Result> results;
  std::vector<Stored> stored;
};

/// Costs nothing until the first undefined bit, which most warps never see.
class Definedness {
 public:
  void reset() {
    if (tainted_ != 0) clear_all();
  }
  [[nodiscard]] bool any() const { return tainted_ != 0; }

  /// The lanes that may have undefined bits.
  [[nodiscard]] LaneMask lanes(Slot slot) const {
    const std::size_t unit = slot.offset / Code::unit_bytes;
    return slot.bank == Bank::frame && unit < lanes_.size() ? lanes_[unit] : 0;
  }
  /// Only the bits that `slot.type` uses.
  [[nodiscard]] Undefined get(Slot slot, unsigned lane) const {
    return has_lane(lanes(slot), lane) ? get_undefined(slot, lane) : Undefined{};
  }
  void set(Slot slot, unsigned lane, Undefined undefined);
  /// The same for each of `lanes`, from `by_lane`.
  void set(Slot slot, LaneMask lanes, const Undefined* by_lane);
  /// Like `get` for every lane.
  void get(Slot slot, Undefined* by_lane) const;
  void define(Slot slot, LaneMask defined) {
    if ((lanes(slot) & defined) == 0) return;
    LaneMask& tainted = lanes_[slot.offset / Code::unit_bytes];
    tainted &= ~defined;
    if (tainted == 0) --tainted_;
  }

  [[nodiscard]] LaneMask on_detour() const;
  void add_detour(Detour detour);
  /// `lanes` jump to `target`. Where that ends a detour, its results are undefined.
  void end_detours(const Op* target, LaneMask lanes);

 private:
  [[nodiscard]] Undefined get_undefined(Slot slot, unsigned lane) const;
  /// Counts `lanes` as undefined. The caller sets their details, which it returns by lane.
  Undefined* spoil(Slot slot, LaneMask lanes);
  void clear_all();

  unsigned tainted_ = 0;  ///< How many of `lanes_` are not empty, plus the detours.
  std::vector<Detour> detours_;
  std::vector<LaneMask> lanes_;
  std::vector<Undefined> details_;
};

}  // namespace wf::sim
