// The banks that hold special registers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "simulator/engine/code.hpp"

namespace wf::sim {

inline constexpr std::initializer_list<std::string_view> thread_bank{
    "%tid.x",       "%tid.y",       "%tid.z",       "%laneid",      "%warpid",
    "%lanemask_eq", "%lanemask_lt", "%lanemask_le", "%lanemask_gt", "%lanemask_ge"};
inline constexpr std::initializer_list<std::string_view> block_bank{"%ctaid.x", "%ctaid.y",
                                                                    "%ctaid.z", "%smid"};

inline constexpr std::size_t thread_bank_bytes = thread_bank.size() * Code::unit_bytes;
inline constexpr std::size_t block_bank_bytes = block_bank.size() * Code::unit_bytes;

/// The three-dimensional index of the `linear`th of `extents`.
ptx::Extents unflatten(std::uint64_t linear, const ptx::Extents& extents);
inline std::uint64_t flatten(const ptx::Extents& index, const ptx::Extents& extents) {
  return (std::uint64_t{index[2]} * extents[1] + index[1]) * extents[0] + index[0];
}

void fill_thread_bank(std::byte* bank, unsigned warp, const ptx::Extents& block_extents);
void fill_block_bank(std::byte* bank, const ptx::Extents& block_index, std::uint32_t sm);

}  // namespace wf::sim
