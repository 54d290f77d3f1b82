#include <warpfuzz/gtest.hpp>

WARPFUZZ_TEST(row_sum)
