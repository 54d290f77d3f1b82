// The uses of a table, grouped by row.
#pragma once

#include "kernels/embedding_bag/bags.cuh"

namespace wf::kernels {

struct alignas(16) Use {
  std::int64_t position;
  std::int64_t bag;
};

/// The uses of one row are the `count` before `end`.
struct alignas(16) Group {
  unsigned long long count;
  unsigned long long end;
};

/// Groups lie end to end in `uses`, in no particular order. Padding is in none.
struct Groups {
  static std::size_t bytes(std::int64_t rows, std::int64_t uses) {
    return (rows + 1) * sizeof(Group) + uses * sizeof(Use);
  }

  Groups(std::int64_t rows, void* memory)
      : of_row(static_cast<Group*>(memory)),
        allotted(&of_row[rows].end),
        uses(reinterpret_cast<Use*>(of_row + rows + 1)) {}

  __device__ Range operator[](std::int64_t row) const {
    const Group group = of_row[row];
    return {static_cast<std::int64_t>(group.end - group.count),
            static_cast<std::int64_t>(group.end)};
  }

  Group* of_row;                 ///< One for each row, and one that holds `allotted`.
  unsigned long long* allotted;  ///< The number of uses in all groups.
  Use* uses;
};

/// Fills `groups` by a counting sort. Indices and offsets must be valid.
void launch_group_uses(const Bags& bags, const Groups& groups, cudaStream_t stream);

}  // namespace wf::kernels
