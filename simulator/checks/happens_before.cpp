#include "simulator/checks/happens_before.hpp"

#include <algorithm>
#include <utility>

namespace wf::sim {
namespace {

std::uint64_t key_of(Actor actor) { return std::uint64_t{actor.block} << 8 | actor.warp; }

}  // namespace

void HappensBefore::begin_launch() {
  if (!has_clocks()) return;
  nodes_.resize(1);
  published_to_device_ = decltype(published_to_device_)();
  published_to_block_ = decltype(published_to_block_)();
  may_be_published_.reset();
  acquired_search_ = {};
  observed_searches_ = {};
}

void HappensBefore::begin_block(BlockClocks& block, std::uint32_t index, unsigned warps) const {
  block.barrier = now;
  block.last_poll = 0;
  block.passed = {};
  block.warp_count = warps;
  if (block.warp_storage.size() < warps) block.warp_storage.resize(warps);
  for (unsigned i = 0; i < warps; ++i) {
    WarpClocks& warp = block.warp_storage[i];
    warp.actor = {index, static_cast<std::uint8_t>(i)};
    warp.waited = 0;
    warp.acquired = 0;
    warp.known.clear();
    warp.observed = warp.fenced = {};
  }
}

void HappensBefore::sync_lanes(LaneMask lanes, bool are_all) {
  WarpClocks& order = *warp_;
  if (are_all) {
    order.sync = now;
    return;
  }
  if (order.lane_sync == nullptr) order.lane_sync = std::make_unique<WarpClocks::LaneTimes>();
  WarpClocks::LaneTimes& times = *order.lane_sync;
  std::array<Time, warp_size> joined{};
  for (const unsigned member : EachLane{lanes}) joined[member] = now;
  for (const unsigned member : EachLane{lanes}) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      joined[lane] = std::max(joined[lane], times[member][lane]);
    }
  }
  for (const unsigned member : EachLane{lanes}) times[member] = joined;
}

void HappensBefore::pass_barrier(unsigned barrier) {
  block_->passed[barrier] = join(block_->passed[barrier], snapshot(*warp_));
}

void HappensBefore::release_barrier(unsigned barrier, LaneMask waiting, bool are_all) {
  ClockId met = std::exchange(block_->passed[barrier], 0);
  for (const unsigned index : EachLane{are_all ? 0 : waiting}) {
    met = join(met, snapshot(block_->warp_storage[index]));
  }
  for (const unsigned index : EachLane{met != 0 ? waiting : 0}) {
    WarpClocks& warp = block_->warp_storage[index];
    warp.acquired = join(warp.acquired, met);
  }
  if (has_clocks()) share_observed(waiting);
  if (are_all) sync_block();
}

void HappensBefore::share_observed(LaneMask warps) {
  std::array<ClockId, 2> observed{};
  for (const unsigned index : EachLane{warps}) {
    for (unsigned scope = 0; scope < 2; ++scope) {
      observed[scope] = join(observed[scope], block_->warp_storage[index].observed[scope]);
    }
  }
  for (const unsigned index : EachLane{warps}) block_->warp_storage[index].observed = observed;
}

void HappensBefore::sync_block() {
  block_->barrier = now;
  if (!has_clocks()) return;
  ClockId acquired = 0;
  std::array<ClockId, 2> fenced{};
  for (const WarpClocks& warp : block_->warps()) {
    acquired = join(acquired, warp.acquired);
    for (unsigned scope = 0; scope < 2; ++scope) {
      fenced[scope] = std::max(fenced[scope], warp.fenced[scope]);
    }
  }
  // Every thread fences, the block meets at a barrier, and one thread raises the flag for all.
  for (ClockId& latest : fenced) {
    if (nodes_[latest].warp_time != 0) {
      latest = add({.actor = {warp_->actor.block}, .block_time = now, .parents = {acquired}});
    }
  }
  for (WarpClocks& warp : block_->warps()) {
    warp.acquired = acquired;
    warp.fenced = fenced;
  }
}

void HappensBefore::fence(Scope scope, bool acquires, bool releases) {
  for (unsigned i = 0; acquires && i <= static_cast<unsigned>(scope); ++i) {
    warp_->acquired = join(warp_->acquired, std::exchange(warp_->observed[i], 0));
  }
  if (!releases) return;
  warp_->fenced[0] = snapshot(*warp_);
  if (scope == Scope::device) warp_->fenced[1] = warp_->fenced[0];
}

ClockId HappensBefore::add(Node node) {
  node.made = now;
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

ClockId HappensBefore::snapshot(const WarpClocks& warp) {
  const Node node{now, warp.actor, now, block_->barrier, {warp.acquired}};
  const Node& last = nodes_.back();
  const bool is_last = last.warp_time == now && last.actor == node.actor &&
                       last.block_time == node.block_time && last.parents == node.parents;
  return is_last ? nodes_.size() - 1 : add(node);
}

ClockId HappensBefore::join(ClockId a, ClockId b) {
  if (a < b) std::swap(a, b);
  if (b == 0 || a == b || nodes_[a].parents[0] == b || nodes_[a].parents[1] == b) return a;
  return add({.parents = {a, b}});
}

void HappensBefore::publish(const void* location, bool releases, Scope scope) {
  std::array<ClockId, 2> passed = warp_->fenced;
  if (releases) passed[0] = snapshot(*warp_);
  if (releases && scope == Scope::device) passed[1] = passed[0];
  if (passed[0] == 0) return;
  may_be_published_.set(filter_bit(location));
  ClockId& to_block = published_to_block_[{location, warp_->actor.block}];
  to_block = join(to_block, passed[0]);
  if (passed[1] == 0) return;
  ClockId& to_device = published_to_device_[location];
  to_device = join(to_device, passed[1]);
}

void HappensBefore::observe(const void* location, bool acquires, Scope scope) {
  if (!may_be_published_[filter_bit(location)]) return;
  const auto receive = [&](const auto& published, const auto& key, Scope needed) {
    const auto found = published.find(key);
    if (found == published.end()) return;
    ClockId& clock = acquires && scope >= needed ? warp_->acquired
                                                 : warp_->observed[static_cast<unsigned>(needed)];
    clock = join(clock, found->second);
  };
  receive(published_to_block_, std::pair{location, warp_->actor.block}, Scope::block);
  receive(published_to_device_, location, Scope::device);
}

void HappensBefore::signal() {
  const std::size_t block = warp_->actor.block;
  if (block >= signalled_.size()) signalled_.resize(2 * block + 1);
  signalled_[block] = now;
}

bool HappensBefore::follows_signal(std::uint32_t other, Time time) const {
  return has_signalled(other, time + 1) && block_->last_poll > time + 1;
}

bool HappensBefore::is_ordered(Actor actor, unsigned other_lane, Time time, unsigned lane) {
  const WarpClocks& warp = *warp_;
  if (actor.block == warp.actor.block) {
    if (time < block_->barrier) return true;
    if (actor.warp == warp.actor.warp &&
        (other_lane == lane || time < warp.sync ||
         (warp.lane_sync != nullptr && time < (*warp.lane_sync)[lane][other_lane]))) {
      return true;
    }
  }
  return warp.acquired != 0 && has_acquired(actor, time);
}

bool HappensBefore::has_acquired(Actor actor, Time time) {
  constexpr std::size_t most_known = 32;
  std::vector<KnownTime>& known = warp_->known;
  const auto found = std::ranges::find(known, actor, &KnownTime::actor);
  if (found != known.end() && time < found->time) return true;
  const Time ordered = search_past(acquired_search_, warp_->acquired, actor, time);
  if (time >= ordered) return false;
  if (found != known.end()) {
    found->time = ordered;
    return true;
  }
  if (known.size() == most_known) known.erase(known.begin());
  known.push_back({actor, ordered});
  return true;
}

bool HappensBefore::follows_wait(unsigned lane) {
  return std::ranges::any_of(block_->warps(), [&](const WarpClocks& warp) {
    return warp.waited != 0 && is_ordered(warp.actor, lane, warp.waited, lane);
  });
}

bool HappensBefore::lacks_only_acquire(Actor actor, Time time) {
  for (unsigned scope = 0; scope < 2; ++scope) {
    const ClockId observed = warp_->observed[scope];
    if (observed != 0 && search_past(observed_searches_[scope], observed, actor, time) > time)
      return true;
  }
  return false;
}

Time HappensBefore::search_past(Search& search, ClockId root, Actor actor, Time time) {
  if (search.root != root) {
    search = {.root = root};
    search.pending.push(root);
  }
  const Time& block_time = search.block_times[actor.block];
  const Time& warp_time = search.warp_times[key_of(actor)];
  while (time >= block_time && time >= warp_time) {
    // A node cannot know of an access that came after it.
    if (search.pending.empty() || nodes_[search.pending.top()].made <= time) break;
    const Node& node = nodes_[search.pending.top()];
    search.pending.pop();
    for (const ClockId parent : node.parents) {
      if (parent != 0 && search.seen.insert(parent).second) search.pending.push(parent);
    }
    if (node.block_time == 0) continue;
    Time& known_of_block = search.block_times[node.actor.block];
    known_of_block = std::max(known_of_block, node.block_time);
    Time& known_of_warp = search.warp_times[key_of(node.actor)];
    known_of_warp = std::max(known_of_warp, node.warp_time);
  }
  return std::max(block_time, warp_time);
}

}  // namespace wf::sim
