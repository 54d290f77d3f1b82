// Runs a target as a seeded RapidCheck property in a GoogleTest program. Link warpfuzz::gtest.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string_view>

namespace wf {

struct Property {
  int cases = 300;
  std::uint64_t seed = 1;
  std::string_view variant;
};

/// Fails with the shrunk case and its finding. It also fails if no element could be judged.
testing::AssertionResult holds(std::string_view target, const Property& property = {});

}  // namespace wf

/// WARPFUZZ_TEST(target[, .cases = N, .seed = N]) defines the test warpfuzz.target.
#define WARPFUZZ_TEST(target, ...) \
  TEST(warpfuzz, target) { EXPECT_TRUE(::wf::holds(#target, ::wf::Property{__VA_ARGS__})); }
