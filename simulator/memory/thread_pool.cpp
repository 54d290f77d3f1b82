#include "simulator/memory/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <exception>
#include <span>
#include <thread>

#include "simulator/memory/pages.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): AddressSanitizer's public interface
extern "C" [[gnu::weak]] void* __asan_region_is_poisoned(const void* first, std::size_t bytes);

namespace wf::sim {
namespace {

/// Less is not worth another thread.
constexpr std::size_t least_piece = std::size_t{256} << 10;

}  // namespace

struct ThreadPool::Helper {
  /// A word wide, so that waiting on it takes no lock.
  enum class State : std::uint32_t { idle, asked, working, dismissed };

  /// Copies and launches come in bursts, and waking a thread takes about as long as this polls.
  State wait_while(State unchanged) const {
    const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
    while (state == unchanged && std::chrono::steady_clock::now() < patience)
      std::this_thread::yield();
    state.wait(unchanged);
    return state;
  }
  void become(State next) {
    state = next;
    state.notify_all();
  }
  /// Returns whether nobody else has taken the task.
  bool take(State next) {
    State expected = State::asked;
    return state.compare_exchange_strong(expected, next);
  }

  void serve(unsigned index) {
    while (wait_while(State::idle) != State::dismissed) {
      if (!take(State::working)) continue;
      (*task)(index);
      become(State::idle);
    }
  }

  std::atomic<State> state = State::idle;
  const std::function<void(unsigned)>* task = nullptr;
};

ThreadPool::~ThreadPool() { resize(1); }

void ThreadPool::resize(unsigned threads) {
  size_ = std::max(threads, 1U);
  for (; helpers_.size() >= size_; helpers_.pop_back())
    helpers_.back()->become(Helper::State::dismissed);
}

void ThreadPool::add_helper() {
  // A helper inherits this mask, and so takes none of the program's own signals.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  const auto helper = helpers_.emplace_back(std::make_shared<Helper>());
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  try {
    std::thread(&Helper::serve, helper, helpers_.size()).detach();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller stands in
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ThreadPool::run(unsigned count, const std::function<void(unsigned)>& task) {
  using enum Helper::State;
  while (helpers_.size() + 1 < count) add_helper();
  std::vector<std::exception_ptr> thrown(count);
  const std::function<void(unsigned)> attempt = [&](unsigned index) {
    try {
      task(index);
    } catch (...) {
      thrown[index] = std::current_exception();
    }
  };
  const std::span helpers = std::span(helpers_).first(count - 1);
  for (const auto& helper : helpers) {
    helper->task = &attempt;
    helper->become(asked);
  }
  attempt(0);
  for (unsigned index = 1; index < count; ++index) {
    if (helpers[index - 1]->take(idle)) attempt(index);
  }
  for (const auto& helper : helpers) helper->wait_while(working);
  for (const std::exception_ptr& each : thrown) {
    if (each) std::rethrow_exception(each);
  }
}

template <typename Work>
void ThreadPool::share_out(std::size_t bytes, Work work) {
  const auto count = static_cast<unsigned>(std::min<std::size_t>(size_, bytes / least_piece));
  if (count < 2) return work(0, bytes);
  run(count, [&](unsigned index) {
    const std::size_t first = bytes * index / count;
    work(first, bytes * (index + 1) / count - first);
  });
}

void ThreadPool::copy(void* to, const void* from, std::size_t bytes) {
  const auto move = [&](std::size_t first, std::size_t length) {
    std::memmove(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                 length);
  };
  const auto [lower, upper] =
      std::minmax({reinterpret_cast<std::uintptr_t>(to), reinterpret_cast<std::uintptr_t>(from)});
  // AddressSanitizer's report of a bad host buffer is to have the caller's stack.
  const bool is_sanitized = __asan_region_is_poisoned != nullptr;
  is_sanitized || upper - lower < bytes ? move(0, bytes) : share_out(bytes, move);
}

void ThreadPool::zero(void* first, std::size_t bytes) {
  share_out(bytes, [&](std::size_t offset, std::size_t length) {
    zero_pages(static_cast<std::byte*>(first) + offset, length);
  });
}

}  // namespace wf::sim
