// What the targets of the operators along one axis share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzz/targets/common.hpp"

namespace wf {

/// For a backward pass that also lets dx overwrite dy.
template <Generate generate>
Case anything_or_in_place(Draw& draw) {
  const bool in_place = draw.chance(8);
  Case test = anything<generate>(draw);
  if (in_place) test.alias_gradient("x", "y");
  return test;
}

/// These kernels split the sum along a row over a warp or more, so they are held to that accuracy.
template <Reference reference>
void summed_by_warps(Host& host) {
  host.sum_lanes(32);
  reference(host);
}

/// In forward: memory that `saved_state` gives back in backward.
inline void* new_state(Device& device, std::size_t bytes) {
  return device.save("state", uint8, {static_cast<std::int64_t>(bytes)}).pointer;
}

inline const void* saved_state(Device& device) { return device.saved("state").pointer; }

}  // namespace wf
