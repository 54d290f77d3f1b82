// Moves a load's or store's elements between memory, where each lane's lie together, and registers.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "simulator/engine/warp.hpp"

namespace wf::sim {

inline bool fits_stage(const Access& access) {
  return access.elements <= 4 && access.bytes() <= Stage::widest;
}

/// Calls `use<Element, count>()` for an access that `fits_stage`.
template <typename Use>
auto with_elements(const Access& access, Use use) {
  const auto of = [&]<typename Element>(Element) {
    if constexpr (sizeof(Element) < 8) {
      if (access.elements == 4) return use.template operator()<Element, 4>();
    }
    return access.elements == 2 ? use.template operator()<Element, 2>()
                                : use.template operator()<Element, 1>();
  };
  switch (access.element_bytes) {
    case 1: return access.is_signed ? of(std::int8_t{}) : of(std::uint8_t{});
    case 2: return access.is_signed ? of(std::int16_t{}) : of(std::uint16_t{});
    case 4: return of(std::uint32_t{});
    default: return of(std::uint64_t{});
  }
}

using EightWords [[gnu::vector_size(32), gnu::aligned(4)]] = std::uint32_t;
using FourWords [[gnu::vector_size(16), gnu::aligned(4)]] = std::uint32_t;

/// Transposes the 4 by 4 words in the vectors' low halves, and those in their high halves.
[[gnu::always_inline]] inline void transpose_halves(EightWords (&rows)[4]) {
  EightWords pairs[4];
#pragma unroll
  for (unsigned i = 0; i < 4; i += 2) {
    pairs[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
#pragma unroll
  for (unsigned i = 0; i < 2; ++i) {
    rows[2 * i] = __builtin_shufflevector(pairs[i], pairs[i + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    rows[2 * i + 1] = __builtin_shufflevector(pairs[i], pairs[i + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
}

/// Sets a load's destinations. `first` has lane 0's elements, with the others' after them.
template <typename Element, unsigned count>
[[gnu::always_inline]] inline void spread_elements(Registers& registers, const Op& op,
                                                   LaneMask lanes, const void* first) {
  alignas(32) LaneWord<Element> words[count][warp_size];
  if constexpr (sizeof(Element) == 4 && count == 4) {
    const auto* fours = static_cast<const FourWords*>(first);
#pragma unroll
    for (unsigned lane = 0; lane < warp_size; lane += 8) {
      EightWords rows[4];
#pragma unroll
      for (unsigned i = 0; i < 4; ++i)
        rows[i] =
            __builtin_shufflevector(fours[lane + i], fours[lane + i + 4], 0, 1, 2, 3, 4, 5, 6, 7);
      transpose_halves(rows);
#pragma unroll
      for (unsigned i = 0; i < 4; ++i) *reinterpret_cast<EightWords*>(&words[i][lane]) = rows[i];
    }
  } else {
    const auto* elements = static_cast<const Element*>(first);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      for (unsigned i = 0; i < count; ++i) words[i][lane] = to_word(elements[lane * count + i]);
    }
  }
  const LaneMask spare = registers.gone | op.spare_lanes;
#pragma nounroll
  for (unsigned i = 0; i < count; ++i)
    write_lanes(registers.words<Element>(op.slots[i]), words[i], lanes, spare);
}

/// The same where all lanes load the elements at `first`.
template <typename Element, unsigned count>
[[gnu::always_inline]] inline void repeat_elements(Registers& registers, const Op& op,
                                                   LaneMask lanes, const void* first) {
  const LaneMask spare = registers.gone | op.spare_lanes;
#pragma nounroll
  for (unsigned i = 0; i < count; ++i) {
    std::array<LaneWord<Element>, warp_size> words;
    words.fill(to_word(static_cast<const Element*>(first)[i]));
    write_lanes(registers.words<Element>(op.slots[i]), words.data(), lanes, spare);
  }
}

/// Puts a store's elements on the stage, and returns their address.
template <typename Element, unsigned count>
[[gnu::always_inline]] inline const std::byte* join_elements(const Registers& registers,
                                                             const Op& op, Stage& stage) {
  const LaneWord<Element>* words[count];
  for (unsigned i = 0; i < count; ++i) words[i] = registers.words<Element>(op.slots[1 + i]);
  if constexpr (sizeof(Element) == 4 && count == 4) {
    auto* fours = reinterpret_cast<FourWords*>(&stage);
#pragma unroll
    for (unsigned lane = 0; lane < warp_size; lane += 8) {
      EightWords rows[4];
#pragma unroll
      for (unsigned i = 0; i < 4; ++i)
        rows[i] = *reinterpret_cast<const EightWords*>(words[i] + lane);
      transpose_halves(rows);
#pragma unroll
      for (unsigned i = 0; i < 4; ++i) {
        fours[lane + i] = __builtin_shufflevector(rows[i], rows[i], 0, 1, 2, 3);
        fours[lane + i + 4] = __builtin_shufflevector(rows[i], rows[i], 4, 5, 6, 7);
      }
    }
  } else {
    auto* elements = reinterpret_cast<Element*>(&stage);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      for (unsigned i = 0; i < count; ++i) elements[lane * count + i] = words[i][lane];
    }
  }
  return stage.bytes.data();
}

}  // namespace wf::sim
