#include "simulator/memory/thread_pool.hpp"

#include <gmock/gmock.h>

#include <array>
#include <csignal>
#include <latch>
#include <stdexcept>

namespace wf::sim::test {
namespace {

TEST(ThreadPool, FinishesEveryTaskBeforeItThrows) {
  ThreadPool pool;
  pool.resize(3);
  std::array<int, 3> runs{};
  for (const unsigned failing : {0, 2}) {
    EXPECT_THROW(pool.run(3,
                          [&](unsigned index) {
                            ++runs[index];
                            if (index == failing) throw std::runtime_error("no");
                          }),
                 std::runtime_error);
  }
  EXPECT_THAT(runs, testing::Each(2));
}

TEST(ThreadPool, LeavesTheProgramItsSignals) {
  ThreadPool pool;
  pool.resize(2);
  std::array<sigset_t, 2> masks{};
  std::latch both(2);
  pool.run(2, [&](unsigned index) {
    pthread_sigmask(SIG_BLOCK, nullptr, &masks[index]);
    both.arrive_and_wait();
  });
  EXPECT_FALSE(sigismember(&masks.front(), SIGTERM));
  EXPECT_TRUE(sigismember(&masks.back(), SIGTERM));
  EXPECT_FALSE(sigismember(&masks.back(), SIGSEGV));
}

}  // namespace
}  // namespace wf::sim::test
