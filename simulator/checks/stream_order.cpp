#include "simulator/checks/stream_order.hpp"

#include <algorithm>

namespace wf::sim {
namespace {

constexpr std::size_t most_logged = 1 << 18;

void join(StreamOrder::Clock& clock, const StreamOrder::Clock& other) {
  if (clock.size() < other.size()) clock.resize(other.size());
  for (std::size_t i = 0; i < other.size(); ++i) clock[i] = std::max(clock[i], other[i]);
}

/// The first range that ends after `address`.
auto first_after(auto& touches, std::uint64_t address) {
  auto next = touches.upper_bound(address);
  if (next != touches.begin() && std::prev(next)->second.end > address) --next;
  return next;
}

}  // namespace

StreamOrder::StreamOrder() { create(true); }

StreamOrder::StreamId StreamOrder::create(bool blocking) {
  StreamId id = 0;
  while (id < streams_.size() && (!streams_[id].destroyed || pending(id))) ++id;
  if (id == streams_.size()) {
    streams_.emplace_back();
    host_.push_back(0);
  }
  // A reused id counts on from where the host saw it end, so old events stay in the past.
  streams_[id] = {.blocking = blocking, .clock = host_};
  return id;
}

void StreamOrder::destroy(StreamId stream) { streams_[stream].destroyed = true; }

std::vector<StreamOrder::Conflict> StreamOrder::submit(StreamId stream, const Work& work,
                                                       std::span<const Range> ranges) {
  const Clock& clock = mark(stream);
  std::vector<Conflict> conflicts;
  for (StreamId other = 0; other < streams_.size(); ++other) {
    if (clock[other] == streams_[other].clock[other]) continue;
    streams_[other].index_log();
    for (const Range& range : ranges) {
      find_conflicts(streams_[other], clock[other], range, conflicts);
    }
  }
  Stream& own = streams_[stream];
  if (own.log.size() > most_logged) own.index_log();
  const std::uint64_t time = ++own.clock[stream];
  for (const Range& range : ranges) own.log.push_back({range, time, work});
  return conflicts;
}

void StreamOrder::Stream::index_log() {
  for (const auto& [range, time, work] : log) {
    Touches& alike = touches[static_cast<int>(range.use)];
    erase(alike, range.begin, range.end);
    alike.emplace(range.begin, Touch{range.end, time, work});
  }
  log.clear();
}

void StreamOrder::Stream::clear() {
  log.clear();
  for (Touches& alike : touches) {
    if (!alike.empty()) alike.clear();
  }
}

const StreamOrder::Clock& StreamOrder::mark(StreamId stream) {
  Stream& own = streams_[stream];
  join(own.clock, host_);
  if (stream == legacy) {
    for (const Stream& other : streams_) {
      if (other.blocking) join(own.clock, other.clock);
    }
  } else if (own.blocking) {
    join(own.clock, streams_[legacy].clock);
  }
  return own.clock;
}

void StreamOrder::stream_waits(StreamId stream, const Clock& mark) {
  join(streams_[stream].clock, mark);
}

void StreamOrder::host_waits(const Clock& mark) {
  join(host_, mark);
  for (StreamId id = 0; id < streams_.size(); ++id) {
    if (!pending(id)) streams_[id].clear();
  }
}

void StreamOrder::host_waits_for_all() {
  for (StreamId id = 0; id < streams_.size(); ++id) {
    host_[id] = streams_[id].clock[id];
    streams_[id].clear();
  }
}

void StreamOrder::forget(std::uint64_t begin, std::uint64_t end) {
  for (Stream& stream : streams_) {
    stream.index_log();
    for (Touches& touches : stream.touches) erase(touches, begin, end);
  }
}

void StreamOrder::erase(Touches& touches, std::uint64_t begin, std::uint64_t end) {
  if (touches.empty()) return;
  auto next = first_after(touches, begin);
  while (next != touches.end() && next->first < end) {
    if (next->second.end > end) touches.emplace(end, next->second);
    if (next->first < begin) {
      next->second.end = begin;
      ++next;
    } else {
      next = touches.erase(next);
    }
  }
}

bool StreamOrder::pending(StreamId stream) const {
  return host_[stream] < streams_[stream].clock[stream];
}

void StreamOrder::find_conflicts(const Stream& other, std::uint64_t done, const Range& range,
                                 std::vector<Conflict>& conflicts) {
  for (const Use use : {Use::write, Use::atomic, Use::read}) {
    if (use == range.use && use != Use::write) continue;
    const Touches& touches = other.touches[static_cast<int>(use)];
    for (auto next = first_after(touches, range.begin);
         next != touches.end() && next->first < range.end; ++next) {
      const auto& [begin, touch] = *next;
      const auto same_call = [&](const Conflict& known) {
        return known.earlier.caller == touch.work.caller;
      };
      if (touch.time <= done || std::ranges::any_of(conflicts, same_call)) continue;
      const Range both{std::max(begin, range.begin), std::min(touch.end, range.end), range.use};
      conflicts.push_back({both, touch.work, use});
    }
  }
}

}  // namespace wf::sim
