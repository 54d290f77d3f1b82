// What the launch benchmarks ask of CUDA and of OpenCL.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace wf::benchmarks {

using Words = std::vector<std::uint32_t>;

/// Each is `kernel(const uint* values, const uint* indices, uint* out, uint rows, uint columns)`.
enum class Workload : std::uint8_t { row_reduction, gather_atomics, transpose, divergent_loop };

struct Job {
  Workload workload = Workload::row_reduction;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::array<std::uint32_t, 2> grid{1, 1};
  std::array<std::uint32_t, 2> block{1, 1};
  Words values;
  Words indices;  ///< Empty if the kernel reads none.
  bool clears_output = false;
};

/// Allocates, copies the inputs in, launches, reads `out` back and frees. Throws on any error.
void run(const Job& job, Words& out);

}  // namespace wf::benchmarks
