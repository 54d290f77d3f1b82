// Sets of offsets, as a bit for each.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "simulator/memory/extent.hpp"

namespace wf::sim {

/// A warp's consecutive access mostly covers whole sectors, so one bit can stand for each.
inline constexpr std::uint64_t sector_bytes = 32;

/// How many words hold `bits`, and a zero after them.
constexpr std::size_t bitmap_words(std::uint64_t bits) { return bits / 64 + 1; }

[[gnu::always_inline]] inline void set_bits(std::uint64_t* bitmap, Extent bits) {
  while (!bits.empty()) {
    const std::uint64_t count = std::min(bits.size(), 64 - bits.begin % 64);
    bitmap[bits.begin / 64] |= ~std::uint64_t{0} >> (64 - count) << bits.begin % 64;
    bits.begin += count;
  }
}

/// Clears the ones, which all lie in `bits`, and gives each run of them to `visit`, lowest first.
template <typename Visit>
void take_runs(std::uint64_t* bitmap, Extent bits, Visit visit) {
  std::uint64_t start = 0;
  bool in_run = false;
  for (std::size_t i = bits.begin / 64; i < bitmap_words(bits.end); ++i) {
    // Writing a zero again would cost an untouched page its memory.
    const std::uint64_t word = bitmap[i] == 0 ? 0 : std::exchange(bitmap[i], 0);
    for (std::uint64_t edges = word ^ (word << 1 | (in_run ? 1 : 0)); edges != 0;
         edges &= edges - 1) {
      const std::uint64_t edge = 64 * i + std::countr_zero(edges);
      if (in_run) visit(Extent{start, edge});
      start = edge;
      in_run = !in_run;
    }
  }
}

}  // namespace wf::sim
