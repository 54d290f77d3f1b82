// The `stream` check: each way to order work, beside its twin that does not.
#include <rapidcheck.h>

#include <array>
#include <functional>
#include <thread>

#include "simulator/checks/stream_order.hpp"
#include "tests/simulator/runtime/runtime_test.hpp"

// What cudaMemsetAsync becomes under `--default-stream per-thread`.
extern "C" cudaError_t cudaMemsetAsync_ptsz(void*, int, std::size_t, cudaStream_t);

namespace wf::test {
namespace {

using testing::HasSubstr;

cudaStream_t make_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  ok(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

class Streams : public RuntimeTest {
 protected:
  Streams() { ok(cudaEventCreate(&event)); }

  /// Whether a kernel on `consumer` may overtake the one on `producer` whose result it reads.
  bool unordered(
      cudaStream_t producer, cudaStream_t consumer, const std::function<void()>& between = [] {}) {
    simulator.begin_case(0);
    launch_fill(data, 8, 0, producer);
    between();
    launch_sum(data, 8, total, consumer);
    EXPECT_THAT(fault(), testing::AnyOf("", testing::StartsWith("stream: ")));
    return !fault().empty();
  }

  cudaStream_t a = make_stream();
  cudaStream_t b = make_stream();
  cudaEvent_t event = nullptr;
  int* data = device_ints(16);
  int* total = device_ints(1);
};

TEST_F(Streams, ReportNamesBothSidesAndTheBytes) {
  simulator.name(data, "x");
  EXPECT_TRUE(unordered(a, b));
  EXPECT_THAT(fault(), testing::ContainsRegex("sum on stream [0-9]+ reads bytes 0 to 31 of 'x'.*\n"
                                              ".*fill on stream [0-9]+ writes them too"));
  EXPECT_FALSE(unordered(a, a));
}

TEST_F(Streams, LegacyStreamOrdersOnlyBlockingStreams) {
  cudaStream_t blocking = make_stream(cudaStreamDefault);
  cudaStream_t another = make_stream(cudaStreamDefault);
  EXPECT_FALSE(unordered(nullptr, blocking));
  EXPECT_FALSE(unordered(blocking, nullptr));
  EXPECT_FALSE(unordered(cudaStreamPerThread, cudaStreamLegacy));
  EXPECT_TRUE(unordered(nullptr, a));
  EXPECT_TRUE(unordered(a, nullptr));
  EXPECT_TRUE(unordered(blocking, another));
  EXPECT_TRUE(unordered(cudaStreamPerThread, blocking));
  EXPECT_FALSE(unordered(blocking, another, [&] { ok(cudaMemset(total, 0, 4)); }));
  EXPECT_FALSE(unordered(blocking, another, [&] { ok(cudaEventRecord(event)); }));
}

TEST_F(Streams, EventOrdersWhatCameBeforeItsRecord) {
  const auto record = [&] { ok(cudaEventRecord(event, a)); };
  const auto wait = [&] { ok(cudaStreamWaitEvent(b, event)); };
  EXPECT_TRUE(unordered(a, b, wait));
  EXPECT_TRUE(unordered(a, b, record));
  EXPECT_TRUE(unordered(a, b, [&] { wait(), record(); }));
  EXPECT_FALSE(unordered(a, b, [&] { record(), wait(); }));
  EXPECT_FALSE(
      unordered(a, make_stream(), [&] { record(), wait(), ok(cudaStreamSynchronize(b)); }));
}

TEST_F(Streams, HostOrdersWhatItWaitedFor) {
  int word = 0;
  const auto copy = [&](void* to, void* from) {
    return [=, this] { ok(cudaMemcpyAsync(to, from, 4, cudaMemcpyDefault, a)); };
  };
  EXPECT_FALSE(unordered(a, b, [] { ok(cudaDeviceSynchronize()); }));
  EXPECT_FALSE(unordered(a, b, [&] { ok(cudaStreamSynchronize(a)); }));
  EXPECT_FALSE(unordered(a, b, [&] { ok(cudaStreamQuery(a)); }));
  EXPECT_FALSE(unordered(a, b, [&] { ok(cudaEventRecord(event, a)), ok(cudaEventQuery(event)); }));
  EXPECT_FALSE(unordered(a, b, [&] { ok(cudaLaunchHostFunc(a, [](void*) {}, nullptr)); }));
  EXPECT_FALSE(unordered(a, b, [&, spare = device_ints(1)] { ok(cudaFree(spare)); }));
  EXPECT_FALSE(unordered(a, b, copy(&word, data)));
  EXPECT_TRUE(unordered(a, b, copy(data + 9, &word)));
  EXPECT_TRUE(unordered(a, b, [&] { ok(cudaStreamSynchronize(b)); }));
  EXPECT_TRUE(unordered(a, b, [&] { ok(cudaStreamSynchronize(nullptr)); }));
}

TEST_F(Streams, MemsetAndCopyWithinTheDeviceDoNotWait) {
  int word = 0;
  EXPECT_TRUE(unordered(nullptr, a, [&] { ok(cudaMemset(data + 9, 0, 4)); }));
  const auto copy = [&](void* from) {
    return [=, this] { ok(cudaMemcpy(data + 9, from, 4, cudaMemcpyDefault)); };
  };
  EXPECT_TRUE(unordered(nullptr, a, copy(data)));
  EXPECT_FALSE(unordered(nullptr, a, copy(&word)));
}

TEST_F(Streams, AsyncCopyWithinTheHostWaits) {
  int* pinned = nullptr;
  ok(cudaMallocHost(&pinned, 8));
  const int word = 0;
  const auto copy = [&](const int* from) {
    return [=, this] { ok(cudaMemcpyAsync(pinned, from, 4, cudaMemcpyDefault, a)); };
  };
  EXPECT_FALSE(unordered(a, b, copy(&word)));
  EXPECT_FALSE(unordered(a, b, copy(pinned + 1)));
  EXPECT_TRUE(unordered(a, b, copy(data)));
}

TEST_F(Streams, DestroyingAStreamDoesNotWait) {
  EXPECT_TRUE(unordered(a, b, [&] { ok(cudaStreamDestroy(a)), make_stream(); }));
  EXPECT_EQ(cudaStreamSynchronize(a), cudaErrorInvalidResourceHandle);
}

TEST_F(Streams, InterleavedBytesAndSharedReadsAndAtomicsAreNoConflict) {
  launch_fill(data, 8, 0, a, 2);
  launch_fill(data + 1, 8, 0, b, 2);
  ok(cudaDeviceSynchronize());
  launch_sum(data, 16, total, a);
  launch_sum(data, 16, total, b);
  ok(cudaDeviceSynchronize());
  EXPECT_EQ(read(total, 1)[0], 112);
  EXPECT_EQ(fault(), "");
}

TEST_F(Streams, OverwritingWhatAnotherStreamReadsIsAConflict) {
  launch_sum(data, 8, total, a);
  ok(cudaMemsetAsync(data + 8, 0, 4, b));
  EXPECT_EQ(fault(), "");
  ok(cudaMemsetAsync(data + 7, 0, 8, b));
  EXPECT_THAT(fault(), HasSubstr("writes bytes 28 to 31"));
}

TEST_F(Streams, AsyncAllocationIsWorkInItsStream) {
  const auto use = [&](cudaStream_t allocates, cudaStream_t frees) {
    simulator.begin_case(0);
    int* scratch = nullptr;
    ok(cudaMallocAsync(&scratch, 32, allocates));
    launch_fill(scratch, 8, 0, a);
    ok(cudaFreeAsync(scratch, frees));
    return fault();
  };
  EXPECT_EQ(use(a, a), "");
  EXPECT_THAT(use(b, a), HasSubstr("cudaMallocAsync on stream"));
  EXPECT_THAT(use(a, b), HasSubstr("stream: cudaFreeAsync on stream"));
}

TEST_F(Streams, EachHostThreadHasItsOwnDefaultStream) {
  const auto clear = [&] { ok(cudaMemsetAsync_ptsz(data, 0, 4, nullptr)); };
  clear(), clear();
  EXPECT_EQ(fault(), "");
  std::thread(clear).join();
  EXPECT_THAT(fault(), HasSubstr("per-thread default stream"));
}

TEST_F(Streams, CheckCanBeSuppressedOrTurnedOff) {
  simulator.configure({.suppressions = {{sim::FaultKind::stream}}});
  EXPECT_FALSE(unordered(a, b));
  simulator.configure({.checks = false});
  EXPECT_FALSE(unordered(a, b));
}

TEST_F(Streams, EventsTimeOnlyWhenRecordedWithTiming) {
  cudaEvent_t end = nullptr;
  cudaEvent_t untimed = nullptr;
  ok(cudaEventCreate(&end));
  ok(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  float milliseconds = 0;
  ok(cudaEventRecord(event)), ok(cudaEventRecord(untimed));
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, event, end), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, event, untimed), cudaErrorInvalidResourceHandle);
  ok(cudaEventRecord(end));
  ok(cudaEventElapsedTime(&milliseconds, event, end));
  EXPECT_GT(milliseconds, 0);
}

/// The oracle keeps every piece of work, and for each stream the set that it comes after.
TEST(StreamOrder, AgreesWithAnExplicitGraph) {
  using Order = sim::StreamOrder;
  EXPECT_TRUE(rc::check([] {
    const auto below = [](unsigned bound) {
      return *rc::gen::resize(100, rc::gen::inRange(0U, bound));
    };
    Order order;
    const std::array ids{order.create(false), order.create(false), order.create(false)};
    std::vector<Order::Range> work;
    std::array<std::uint64_t, 3> after{};
    for (int step = 0; step < 40; ++step) {
      const unsigned s = below(3);
      const unsigned action = below(6);
      if (action == 0) {
        order.host_waits(order.mark(ids[s]));
        for (std::uint64_t& set : after) set |= after[s];
      } else if (action < 3) {
        const unsigned other = below(3);
        order.stream_waits(ids[s], order.mark(ids[other]));
        after[s] |= after[other];
      } else {
        const unsigned begin = below(24);
        const Order::Range range{begin, begin + 1 + below(8), static_cast<Order::Use>(below(3))};
        bool conflicts = false;
        for (std::size_t i = 0; i < work.size(); ++i) {
          conflicts |= (after[s] >> i & 1) == 0 && work[i].begin < range.end &&
                       range.begin < work[i].end &&
                       (work[i].use != range.use || range.use == Order::Use::write);
        }
        RC_ASSERT(order.submit(ids[s], {}, {&range, 1}).empty() != conflicts);
        after[s] |= std::uint64_t{1} << work.size();
        work.push_back(range);
      }
    }
  }));
}

}  // namespace
}  // namespace wf::test
