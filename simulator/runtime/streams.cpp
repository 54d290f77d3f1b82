#include "simulator/runtime/streams.hpp"

#include "simulator/runtime/api_error.hpp"

namespace wf::sim {
namespace {

/// Clear of the default streams' handles, and aligned like a pointer.
template <class Handle>
Handle handle_for(std::uint64_t number) {
  return reinterpret_cast<Handle>(number * 16);
}

auto& live(auto& table, auto handle) {
  const auto found = table.find(handle);
  require(found != table.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

}  // namespace

std::string describe_stream(std::uint64_t number) {
  if (number == Stream::legacy_number) return "the default stream";
  if (number == Stream::per_thread_number) return "a per-thread default stream";
  return "stream " + std::to_string(number);
}

cudaStream_t Streams::create_stream(unsigned flags, int priority) {
  auto* const handle = handle_for<cudaStream_t>(++streams_made_);
  streams_[handle] = {order.create(flags != cudaStreamNonBlocking), streams_made_, flags, priority};
  return handle;
}

void Streams::destroy_stream(cudaStream_t handle) {
  order.destroy(live(streams_, handle).id);
  streams_.erase(handle);
}

bool Streams::is_stream(cudaStream_t handle) const {
  return handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread ||
         streams_.contains(handle);
}

const Stream& Streams::stream(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return legacy_;
  if (handle != cudaStreamPerThread) return live(streams_, handle);
  const auto [entry, is_new] = per_thread_.try_emplace(std::this_thread::get_id());
  if (is_new) entry->second = {order.create(true), Stream::per_thread_number};
  return entry->second;
}

cudaEvent_t Streams::create_event(unsigned flags) {
  auto* const handle = handle_for<cudaEvent_t>(++events_made_);
  events_[handle].flags = flags;
  return handle;
}

void Streams::destroy_event(cudaEvent_t handle) {
  require(events_.erase(handle) == 1, cudaErrorInvalidResourceHandle);
}

Event& Streams::event(cudaEvent_t handle) { return live(events_, handle); }

void Streams::destroy_all() {
  while (!streams_.empty()) destroy_stream(streams_.begin()->first);
  events_.clear();
}

}  // namespace wf::sim
