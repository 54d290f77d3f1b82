find_package(GTest REQUIRED)
include(GoogleTest)

# GoogleTest and RapidCheck are most of the cost of compiling a test: parse them once.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(warpfuzz_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
target_precompile_headers(warpfuzz_test_headers PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:<gmock/gmock.h$<ANGLE-R>>"
  "$<$<COMPILE_LANGUAGE:CXX>:<gtest/gtest.h$<ANGLE-R>>"
  "$<$<COMPILE_LANGUAGE:CXX>:<rapidcheck.h$<ANGLE-R>>"
  "$<$<COMPILE_LANGUAGE:CXX>:<filesystem$<ANGLE-R>>")
set(CMAKE_CXX_FLAGS_RELEASE -O0)
set_target_properties(warpfuzz_test_headers PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(warpfuzz_test_headers PRIVATE -fPIE)
target_link_libraries(warpfuzz_test_headers PRIVATE GTest::gmock)

# warpfuzz_test(NAME SOURCES GLOB... LIBRARIES LIBRARY...) makes the GoogleTest program NAME and
# gives each of its tests to CTest. RapidCheck's seed is fixed.
function(warpfuzz_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_executable(${name} ${sources})
  warpfuzz_own_code(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_precompile_headers(${name} REUSE_FROM warpfuzz_test_headers)
  target_compile_definitions(${name} PRIVATE
    WARPFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}" WARPFUZZ_BINARY_DIR="${PROJECT_BINARY_DIR}")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main rapidcheck fmt::fmt)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
