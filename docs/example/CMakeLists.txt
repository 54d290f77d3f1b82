cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX CUDA)

# Uses an installed warpfuzz, or else builds it from -DWARPFUZZ_GIT=URL.
include(FetchContent)
FetchContent_Declare(warpfuzz GIT_REPOSITORY "${WARPFUZZ_GIT}" GIT_TAG main FIND_PACKAGE_ARGS)
FetchContent_MakeAvailable(warpfuzz)
find_package(GTest REQUIRED)
enable_testing()

# The project's kernels, built as they always were.
add_library(kernels STATIC row_sum.cu)

# The libFuzzer program fuzz_row_sum, and the test row_sum.corpus.
warpfuzz_add_target(row_sum SOURCES row_sum_target.cpp LIBRARIES kernels CORPUS corpus)

# The same target as a seeded property.
add_executable(property_test property_test.cpp)
target_link_libraries(property_test PRIVATE
  warpfuzz::simulator fuzz_row_sum_objects warpfuzz::gtest GTest::gtest_main)
add_test(NAME row_sum.property COMMAND property_test)

# A unit test that knows nothing of warpfuzz, and now needs no GPU.
add_executable(unit_test unit_test.cpp)
target_link_libraries(unit_test PRIVATE warpfuzz::simulator kernels GTest::gtest_main)
add_test(NAME row_sum.unit COMMAND unit_test)
