// The three ways to run an op, which must give the same bits and findings.
#pragma once

#include <array>
#include <cstdint>

#include "simulator/engine/launch.hpp"

namespace wf::sim::test {

enum class Tier : std::uint8_t { compiled, vector, portable };

inline constexpr std::array tiers{Tier::compiled, Tier::vector, Tier::portable};

inline Tuning tuning_for(Tier tier) {
  return {.vector_code = tier != Tier::portable,
          .least_threaded_steps = 0,
          .compile_after = tier == Tier::compiled ? 0 : UINT32_MAX};
}

}  // namespace wf::sim::test
