// Four workloads at several sizes, on whichever backend this is linked with. Results are checked.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <utility>

#include "tests/benchmarks/backend.hpp"

namespace wf::benchmarks {
namespace {

using std::uint32_t;

constexpr uint32_t tile = 32;

uint32_t blocks_for(uint32_t items, uint32_t block) { return (items + block - 1) / block; }

Words random_words(std::size_t count, uint32_t bound, unsigned seed) {
  std::minstd_rand random(seed);
  Words words(count);
  for (uint32_t& word : words) word = random() % bound;
  return words;
}

/// Each of these fills in the job and returns what it must compute.
Words row_reduction(Job& job, uint32_t elements) {
  job.columns = elements < 10'000 ? 100 : 4096;
  job.rows = elements / job.columns;
  job.grid[0] = job.rows;
  job.block[0] = 128;
  // Small whole numbers, whose sums are exact in any order.
  job.values = random_words(job.rows * job.columns, 16, 1);
  std::vector<float> sums(job.rows);
  for (std::size_t i = 0; i < job.values.size(); ++i) {
    const auto value = static_cast<float>(job.values[i]);
    sums[i / job.columns] += value * value;
    job.values[i] = std::bit_cast<uint32_t>(value);
  }
  Words expected(job.rows);
  std::ranges::transform(sums, expected.begin(), std::bit_cast<uint32_t, float>);
  return expected;
}

/// Each of `rows` pairs of indices adds one row of the table to one row of the output.
Words gather_atomics(Job& job, uint32_t elements) {
  job.columns = elements < 10'000 ? 20 : 64;
  job.rows = elements / job.columns;
  job.block = {32, 4};
  job.grid[1] = blocks_for(job.rows, job.block[1]);
  job.clears_output = true;
  const uint32_t table_rows = job.rows / 4;
  job.values = random_words(table_rows * job.columns, 1000, 1);
  job.indices = random_words(2 * job.rows, table_rows, 2);
  Words expected(job.values.size());
  for (uint32_t row = 0; row < job.rows; ++row) {
    for (uint32_t column = 0; column < job.columns; ++column) {
      expected[job.indices[2 * row + 1] * job.columns + column] +=
          job.values[job.indices[2 * row] * job.columns + column];
    }
  }
  return expected;
}

Words transpose(Job& job, uint32_t elements) {
  job.rows = job.columns = static_cast<uint32_t>(std::sqrt(elements));
  job.block = {tile, 8};
  job.grid = {blocks_for(job.columns, tile), blocks_for(job.rows, tile)};
  job.values = random_words(job.rows * job.columns, 1'000'000, 1);
  Words expected(job.values.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    expected[i % job.columns * job.rows + i / job.columns] = job.values[i];
  }
  return expected;
}

/// Euclid's algorithm on each value and a prime, which takes from 1 to about 20 rounds.
Words divergent_loop(Job& job, uint32_t elements) {
  job.rows = 1;
  job.columns = elements;
  job.block[0] = 128;
  job.grid[0] = blocks_for(elements, job.block[0]);
  job.values = random_words(elements, 65521, 1);
  Words expected(elements);
  for (uint32_t i = 0; i < elements; ++i) {
    for (uint32_t a = 65521, b = job.values[i]; b != 0; a = std::exchange(b, a % b)) ++expected[i];
  }
  return expected;
}

void launch(benchmark::State& state, Workload workload, Words (*prepare)(Job&, uint32_t)) {
  Job job{.workload = workload};
  const Words expected = prepare(job, state.range(0));
  Words out(expected.size());
  // The first launch of a kernel compiles or decodes it. Oclgrind's large ones take too long to
  // repeat.
  Job warm_up{.workload = workload};
  Words unused(prepare(warm_up, std::min<uint32_t>(state.range(0), 20'000)).size());
  run(warm_up, unused);
  for (auto iteration : state) {
    benchmark::DoNotOptimize(iteration);
    run(job, out);
  }
  if (out != expected) state.SkipWithError("wrong result");
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(400)->Arg(1 << 20)->Arg(10 << 20);
  benchmark->MeasureProcessCPUTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(launch, row_reduction, Workload::row_reduction, row_reduction)->Apply(sizes);
BENCHMARK_CAPTURE(launch, gather_atomics, Workload::gather_atomics, gather_atomics)->Apply(sizes);
BENCHMARK_CAPTURE(launch, transpose, Workload::transpose, transpose)->Apply(sizes);
BENCHMARK_CAPTURE(launch, divergent_loop, Workload::divergent_loop, divergent_loop)->Apply(sizes);

}  // namespace
}  // namespace wf::benchmarks
