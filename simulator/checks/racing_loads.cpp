#include "simulator/checks/racing_loads.hpp"

#include <fmt/core.h>

#include <bit>

#include "simulator/memory/digest.hpp"

namespace wf::sim {
namespace {

/// Later races are reported with the threads of an earlier one.
constexpr std::size_t most_entries = std::size_t{1} << 18;
/// The values of further loads are not followed.
constexpr std::size_t most_past_loads = std::size_t{1} << 20;
constexpr unsigned granule_bytes = 32;

std::string problem(const Race& race) {
  const Race::Side& later = race.later;
  const Race::Side& earlier = race.earlier;
  const bool is_same_block = earlier.actor.block == later.actor.block;
  const char* whose = !is_same_block                 ? "another block"
                      : earlier.actor != later.actor ? "another warp"
                                                     : "another lane";
  const char* hint = "";
  switch (race.hazard) {
    case Race::Hazard::copy_in_flight: return "comes before the wait for its asynchronous copy";
    case Race::Hazard::non_coherent:
      return fmt::format(
          "goes through the read-only cache (__ldg or const __restrict__), which need not see "
          "this launch's {}",
          noun_for(earlier.kind));
    case Race::Hazard::unacquired:
      hint = is_same_block ? ": no acquire or fence follows the read of the flag"
                           : ": no acquire or fence of device scope follows the read of the flag";
      break;
    case Race::Hazard::unordered:
      if (!is_strong(later.kind) || !is_strong(earlier.kind)) break;
      hint = is_same_block ? ": volatile does not replace __syncwarp"
                           : ", and one of them is scoped to its block";
  }
  return fmt::format("is not ordered with {}'s {}{}", whose, noun_for(earlier.kind), hint);
}

}  // namespace

Fault Race::fault(const Context& context, const Allocation& buffer,
                  std::vector<Frame> stack) const {
  Fault fault{.kind = FaultKind::race,
              .place = *later.place,
              .other = *earlier.place,
              .kernel = context.kernel(),
              .stack = std::move(stack),
              .buffer = buffer_of(&buffer)};
  fault.message =
      fmt::format("{} of byte {} of {} {}{}", noun_for(later.kind), offset, buffer.describe(),
                  problem(*this), where_line(fault, context.thread(later.actor, later.lane)));
  const std::string when = fault.other.line != 0 ? at(fault.other) : " earlier";
  if (hazard == Hazard::copy_in_flight) {
    fault.message += "\n  the copy starts" + when;
  } else {
    fault.message += fmt::format("\n  the other {} is{}, by {}", noun_for(earlier.kind), when,
                                 context.thread(earlier.actor, earlier.lane).describe());
  }
  return fault;
}

RacingBytes RacingBytes::of(Extent offsets, OriginId origin) {
  return {std::rotl(lanes_below(offsets.size()), static_cast<int>(offsets.begin % granule_bytes)),
          origin};
}

void RacingLoads::begin_launch(bool is_rerun) {
  is_rerun_ = is_rerun;
  has_new_past_loads_ = false;
  if (entries_.empty()) return;
  if (is_rerun) return forget_readers();
  *this = {};
}

OriginId RacingLoads::add(const Race& race, const LaneAccess& later) {
  const std::uint64_t lines =
      mix(later.context.id(), reinterpret_cast<std::uintptr_t>(race.earlier.place));
  const auto [found, is_new] = sites_.try_emplace(mix(lines, later.region.address));
  Site& site = found->second;
  const OriginId origin = racing_flag | entries_.size();
  if (is_new) site = {later.region, later.context.stack(), origin};
  if (!is_new && entries_.size() >= most_entries) return site.first;
  entries_.push_back({race, &site});
  return origin;
}

void RacingLoads::add_past(LoadId load, const Race& race, const LaneAccess& store, Extent offsets) {
  if (past_loads_.size() == most_past_loads) return;
  RacingBytes& racing = past_loads_[load];
  const std::uint32_t bytes = RacingBytes::of(offsets, no_origin).bytes;
  has_new_past_loads_ |= (bytes & ~racing.bytes) != 0;
  racing.bytes |= bytes;
  readers_.try_emplace((store.region.address + offsets.begin) / granule_bytes);
  if (!has_past_load_of(store.region)) raced_regions_.push_back(store.region.address);
  if (racing.origin != no_origin) return;
  const std::size_t sites = sites_.size();
  racing.origin = add(race, store);
  if (sites_.size() != sites) past_faults_.push_back(fault(racing.origin, store.context));
}

RacingBytes RacingLoads::known(LoadId load) const {
  const auto found = past_loads_.find(load);
  return found != past_loads_.end() ? found->second : RacingBytes{};
}

std::vector<RacingLoads::Reader>* RacingLoads::readers_near(std::uint64_t address) {
  const auto found = readers_.find(address / granule_bytes);
  return found != readers_.end() ? &found->second : nullptr;
}

void RacingLoads::forget_readers() {
  for (auto& [granule, readers] : readers_) readers.clear();
}

Fault RacingLoads::fault(OriginId origin, const Context& context) const {
  const auto& [race, site] = entry(origin);
  return race.fault(context, site->buffer, site->stack);
}

}  // namespace wf::sim
