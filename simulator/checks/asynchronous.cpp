#include "simulator/checks/asynchronous.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wf::sim {
namespace {

struct Wording {
  const char* noun;
  const char* wait;  ///< What would have ordered its end.
};

Wording wording_of(Agent agent) {
  switch (agent) {
    case Agent::copy_to_shared: return {"bulk copy", "wait for its mbarrier"};
    case Agent::copy_from_shared: return {"bulk copy", "cp.async.bulk.wait_group for it"};
    case Agent::wgmma: return {"wgmma", "wgmma.wait_group for it"};
    case Agent::tcgen05_mma: return {"tcgen05.mma", "wait for its tcgen05.commit"};
    case Agent::tcgen05_cp: return {"tcgen05.cp", "wait for its tcgen05.commit"};
    case Agent::tcgen05_ld: return {"tcgen05.ld", "barrier with its warp"};
    case Agent::tcgen05_st: return {"tcgen05.st", "tcgen05.wait::st for it"};
    case Agent::thread: break;
  }
  return {"thread", ""};
}

/// A warp's tcgen05.mma and tcgen05.cp form one pipeline, and its tcgen05.ld and tcgen05.st
/// another.
bool share_pipeline(const Operation& a, const Operation& b) {
  const auto pipeline = [](Agent agent) {
    return agent >= Agent::tcgen05_ld ? 2 : agent >= Agent::tcgen05_mma ? 1 : 0;
  };
  return a.actor == b.actor && pipeline(a.agent) != 0 && pipeline(a.agent) == pipeline(b.agent);
}

std::string subject(const Operation& operation, bool writes) {
  if (operation.agent == Agent::thread) return writes ? "store" : "load";
  return fmt::format("{}'s {}", wording_of(operation.agent).noun, writes ? "write" : "read");
}

void report(Checks& checks, const Context& context, unsigned lane, const Place* other,
            const std::string& what, const std::string& other_side) {
  Fault fault = context.fault(FaultKind::race, lane, what);
  fault.other = *other;
  fault.message += "\n  " + other_side;
  checks.findings.raise(std::move(fault));
}

[[gnu::cold, gnu::noinline]] void report_overlap(Checks& checks, const Context& context,
                                                 const Operation& operation, bool writes,
                                                 const Operation& earlier, const char* verb,
                                                 const std::function<std::string()>& describe) {
  if (!checks.findings.is_first(FaultKind::race, context, earlier.place)) return;
  const auto [noun, wait] = wording_of(earlier.agent);
  report(checks, context, operation.lane, earlier.place,
         fmt::format("{} of {} races with a {} that may still be {} it", subject(operation, writes),
                     describe(), noun, verb),
         fmt::format("the {} starts{}, by {}, and no {} comes first", noun, at(*earlier.place),
                     context.thread(earlier.actor, earlier.lane).describe(), wait));
}

}  // namespace

Timeline::Observer& Timeline::observer(Actor actor) {
  const auto found = std::ranges::find(observers_, actor, &Observer::actor);
  return found != observers_.end() ? *found : observers_.emplace_back(actor);
}

void Timeline::observe(Checks& checks, const Context& context, std::uint32_t number) {
  Observer& self = observer(context.actor());
  if (number <= self.known) return;
  self.known = number;
  self.waits.push_back({number, checks.moment(context.place()).time});
}

bool Timeline::has_ended(Checks& checks, const Context& context, std::uint32_t number) {
  Observer& self = observer(context.actor());
  if (number <= self.known) return true;
  for (const Observer& other : observers_) {
    const auto wait = std::ranges::lower_bound(other.waits, number, {}, &Observation::number);
    if (wait != other.waits.end() && checks.follows({other.actor, wait->time})) {
      self.known = wait->number;
      return true;
    }
  }
  return false;
}

void AsyncHistory::access(Checks& checks, const Context& context, const Operation& operation,
                          bool writes, std::size_t index,
                          const std::function<std::string()>& describe) {
  if (index >= granules_.size()) {
    if (operation.agent == Agent::thread) return;
    granules_.resize(index + 1);
  }
  Granule& granule = granules_[index];
  const auto check = [&](const Operation& earlier, const char* verb) {
    const auto [timeline, number] = earlier.completion;
    if (timeline != nullptr && !share_pipeline(earlier, operation) &&
        !timeline->has_ended(checks, context, number)) {
      report_overlap(checks, context, operation, writes, earlier, verb, describe);
    }
  };
  check(granule.write, "writing");
  if (writes) {
    for (const Operation& read : granule.reads) check(read, "reading");
  }
  if (operation.agent == Agent::thread) return;
  if (writes) {
    granule.write = operation;
    granule.reads.clear();
    return;
  }
  if (!granule.reads.empty() &&
      granule.reads.back().completion.timeline == operation.completion.timeline) {
    granule.reads.back() = operation;
    return;
  }
  std::erase_if(granule.reads, [&](const Operation& read) {
    return read.completion.timeline == operation.completion.timeline;
  });
  granule.reads.push_back(operation);
}

void ProxyCheck::begin_stores(Checks& checks, const Context& context) {
  current_ = {checks.moment(context.place()), context.place()};
  unfenced_[current_.moment.actor.warp].push_back(current_.moment);
}

void ProxyCheck::store(std::size_t granule, unsigned lane) {
  if (granule >= stores_.size()) stores_.resize(granule + 1);
  stores_[granule] = {current_.moment, current_.place, lane};
}

void ProxyCheck::overwrite(std::size_t granule) {
  if (granule < stores_.size()) stores_[granule] = {};
}

void ProxyCheck::fence(Checks& checks) {
  for (std::vector<Moment>& stores : unfenced_) {
    stores.erase(stores.begin(), std::ranges::partition_point(
                                     stores, [&](Moment store) { return checks.follows(store); }));
  }
}

void ProxyCheck::async_read(Checks& checks, const Context& context, const Operation& operation,
                            std::size_t granule, const std::function<std::string()>& describe) {
  if (granule >= stores_.size() || stores_[granule].place == nullptr) return;
  const Store& store = stores_[granule];
  const std::vector<Moment>& unfenced = unfenced_[store.moment.actor.warp];
  if (unfenced.empty() || store.moment.time < unfenced.front().time) return;
  // A store that nothing orders at all is the ordinary check's to report.
  if (!checks.follows(store.moment)) return;
  if (!checks.findings.is_first(FaultKind::race, context, store.place)) return;
  report(checks, context, operation.lane, store.place,
         fmt::format("{} of {} may miss a store: no fence.proxy.async comes between them",
                     subject(operation, false), describe()),
         fmt::format("the store is{}, by {}", at(*store.place),
                     context.thread(store.moment.actor, store.lane).describe()));
}

}  // namespace wf::sim
