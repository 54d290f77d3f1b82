#include "simulator/engine/definedness.hpp"

#include <algorithm>

namespace wf::sim {

std::uint64_t bits_of(ptx::Type type) {
  const unsigned bytes = type == ptx::Type::pred ? 4 : ptx::size_of(type);
  return bytes >= 8 ? UINT64_MAX : (std::uint64_t{1} << (8 * bytes)) - 1;
}

Undefined Definedness::get_undefined(Slot slot, unsigned lane) const {
  const Undefined& stored = details_[slot.offset / Code::unit_bytes * warp_size + lane];
  return {stored.bits & bits_of(slot.type), stored.origin};
}

Undefined* Definedness::spoil(Slot slot, LaneMask lanes) {
  const std::size_t unit = slot.offset / Code::unit_bytes;
  if (unit >= lanes_.size()) {
    lanes_.resize(unit + 1);
    details_.resize((unit + 1) * warp_size);
  }
  if (lanes_[unit] == 0) ++tainted_;
  lanes_[unit] |= lanes;
  return &details_[unit * warp_size];
}

void Definedness::set(Slot slot, unsigned lane, Undefined undefined) {
  if (slot.lane_bytes == 4) undefined.bits &= UINT32_MAX;
  if (!undefined) return define(slot, lane_bit(lane));
  spoil(slot, lane_bit(lane))[lane] = undefined;
}

void Definedness::set(Slot slot, LaneMask lanes, const Undefined* by_lane) {
  const std::uint64_t kept = slot.lane_bytes == 4 ? UINT32_MAX : UINT64_MAX;
  LaneMask spoiled = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    spoiled |= LaneMask{(by_lane[lane].bits & kept) != 0} << lane;
  spoiled &= lanes;
  define(slot, lanes & ~spoiled);
  if (spoiled == 0) return;
  Undefined* details = spoil(slot, spoiled);
  for (const unsigned lane : EachLane{spoiled})
    details[lane] = {by_lane[lane].bits & kept, by_lane[lane].origin};
}

void Definedness::get(Slot slot, Undefined* by_lane) const {
  const LaneMask spoiled = lanes(slot);
  if (spoiled != all_lanes) std::fill_n(by_lane, warp_size, Undefined{});
  if (spoiled == 0) return;
  const std::uint64_t used = bits_of(slot.type);
  const Undefined* details = &details_[slot.offset / Code::unit_bytes * warp_size];
  for (const unsigned lane : EachLane{spoiled})
    by_lane[lane] = {details[lane].bits & used, details[lane].origin};
}

LaneMask Definedness::on_detour() const {
  LaneMask lanes = 0;
  for (const Detour& detour : detours_) lanes |= detour.lanes;
  return lanes;
}

void Definedness::add_detour(Detour detour) {
  detours_.push_back(std::move(detour));
  ++tainted_;
}

void Definedness::end_detours(const Op* target, LaneMask lanes) {
  for (Detour& detour : detours_) {
    if (detour.join != target) continue;
    for (const auto [slot, spoiled] : detour.results) {
      for (const unsigned lane : EachLane{detour.lanes & lanes & spoiled}) {
        set(slot, lane, {UINT64_MAX, detour.origin | computed_flag});
      }
    }
    for (const auto& [region, offsets, lane] : detour.stored) {
      if (!has_lane(detour.lanes & lanes, lane)) continue;
      region->mark_stored(offsets.begin, offsets.size());
      for (std::uint64_t offset = offsets.begin; offset < offsets.end; ++offset) {
        region->set_undefined(offset, 0xff, detour.origin | computed_flag);
      }
    }
    detour.lanes &= ~lanes;
  }
  tainted_ -= std::erase_if(detours_, [](const Detour& detour) { return detour.lanes == 0; });
}

void Definedness::clear_all() {
  detours_.clear();
  std::ranges::fill(lanes_, 0);
  tainted_ = 0;
}

}  // namespace wf::sim
