#include "simulator/checks/happens_before.hpp"

#include <algorithm>

#include "simulator/exec/warp.hpp"

namespace wf::sim {
namespace {

std::uint64_t key_of(Actor actor) { return std::uint64_t{actor.block} << 8 | actor.warp; }

}  // namespace

void HappensBefore::begin_launch() {
  if (!has_knowledge()) return;
  nodes_.resize(1);
  published_ = decltype(published_)();
  search_ = {};
}

void HappensBefore::sync_lanes(Warp& warp, LaneMask lanes) const {
  WarpOrder& order = warp.order;
  if ((lanes | warp.gone) == all_lanes) {
    order.sync = now;
    return;
  }
  if (order.lane_sync == nullptr) order.lane_sync = std::make_unique<WarpOrder::LaneTimes>();
  WarpOrder::LaneTimes& times = *order.lane_sync;
  std::array<Time, warp_size> joined{};
  for (const unsigned member : EachLane{lanes}) joined[member] = now;
  for (const unsigned member : EachLane{lanes}) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      joined[lane] = std::max(joined[lane], times[member][lane]);
    }
  }
  for (const unsigned member : EachLane{lanes}) times[member] = joined;
}

void HappensBefore::sync_block(Block& block) {
  block.order.barrier = now;
  if (!has_knowledge()) return;
  Knowledge known = 0;
  std::array<Knowledge, 2> fenced{};
  for (const Warp& warp : block.warps()) {
    known = join(known, warp.order.known);
    for (unsigned scope = 0; scope < 2; ++scope) {
      fenced[scope] = std::max(fenced[scope], warp.order.fenced[scope]);
    }
  }
  // Every thread fences, the block meets at a barrier, and one thread raises the flag for all.
  for (Knowledge& latest : fenced) {
    if (nodes_[latest].warp_time != 0) {
      latest = add({.actor = {block.serial}, .block_time = now, .parents = {known}});
    }
  }
  for (Warp& warp : block.warps()) {
    warp.order.known = known;
    warp.order.fenced = fenced;
  }
}

void HappensBefore::fence(Warp& warp, Scope scope) {
  warp.order.fenced[0] = snapshot(warp);
  if (scope == Scope::device) warp.order.fenced[1] = warp.order.fenced[0];
}

Knowledge HappensBefore::add(Node node) {
  node.made = now;
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

Knowledge HappensBefore::snapshot(const Warp& warp) {
  const Node node{now, warp.actor(), now, warp.block->order.barrier, {warp.order.known}};
  const Node& last = nodes_.back();
  const bool is_last = last.warp_time == now && key_of(last.actor) == key_of(node.actor) &&
                       last.block_time == node.block_time && last.parents == node.parents;
  return is_last ? nodes_.size() - 1 : add(node);
}

Knowledge HappensBefore::join(Knowledge a, Knowledge b) {
  if (a < b) std::swap(a, b);
  if (b == 0 || a == b || nodes_[a].parents[0] == b || nodes_[a].parents[1] == b) return a;
  return add({.parents = {a, b}});
}

void HappensBefore::publish(const Warp& warp, const void* location, bool releases, Scope scope) {
  std::array<Knowledge, 2> passed = warp.order.fenced;
  if (releases) passed[0] = snapshot(warp);
  if (releases && scope == Scope::device) passed[1] = passed[0];
  if (passed[0] == 0) return;
  Published& published = published_[location];
  published.to_device = join(published.to_device, passed[1]);
  if (passed[0] == passed[1]) return;
  if (published.block != warp.block->serial) published.to_block = 0;
  published.block = warp.block->serial;
  published.to_block = join(published.to_block, passed[0]);
}

void HappensBefore::observe(Warp& warp, const void* location) {
  if (published_.empty()) return;
  const auto found = published_.find(location);
  if (found == published_.end()) return;
  const Published& published = found->second;
  Knowledge& known = warp.order.known;
  known = join(known, published.to_device);
  if (published.block == warp.block->serial) known = join(known, published.to_block);
}

void HappensBefore::signal(const Block& block) {
  if (block.serial >= signalled_.size()) signalled_.resize(2 * std::size_t{block.serial} + 1);
  signalled_[block.serial] = now;
}

bool HappensBefore::follows_signal(std::uint32_t other, Time time, const Block& block) const {
  return other < signalled_.size() && signalled_[other] > time + 1 &&
         block.order.listened > time + 1;
}

bool HappensBefore::is_ordered(Actor actor, unsigned other_lane, Time time, const Warp& warp,
                               unsigned lane) {
  const WarpOrder& order = warp.order;
  if (actor.block == warp.block->serial) {
    if (time < warp.block->order.barrier) return true;
    if (actor.warp == warp.index &&
        (other_lane == lane || time < order.sync ||
         (order.lane_sync != nullptr && time < (*order.lane_sync)[lane][other_lane]))) {
      return true;
    }
  }
  return order.known != 0 && knows(order.known, actor, time);
}

bool HappensBefore::knows(Knowledge root, Actor actor, Time time) {
  if (search_.root != root) {
    search_ = {.root = root};
    search_.pending.push(root);
  }
  const Time& block_time = search_.block_times[actor.block];
  const Time& warp_time = search_.warp_times[key_of(actor)];
  while (time >= block_time && time >= warp_time) {
    // A node cannot know of an access that came after it.
    if (search_.pending.empty() || nodes_[search_.pending.top()].made <= time) return false;
    const Node& node = nodes_[search_.pending.top()];
    search_.pending.pop();
    for (const Knowledge parent : node.parents) {
      if (parent != 0 && search_.seen.insert(parent).second) search_.pending.push(parent);
    }
    if (node.block_time == 0) continue;
    Time& known_of_block = search_.block_times[node.actor.block];
    known_of_block = std::max(known_of_block, node.block_time);
    Time& known_of_warp = search_.warp_times[key_of(node.actor)];
    known_of_warp = std::max(known_of_warp, node.warp_time);
  }
  return true;
}

}  // namespace wf::sim
