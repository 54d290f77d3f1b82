# Variants that misbehave in the ways that the supervisor must survive, and bugs that are hard to reach.
block()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  warpfuzz_add_target(trouble SOURCES trouble.cu)
  warpfuzz_add_target(reach SOURCES reach.cu fp4_quantize.cu reported.cu sequences.cu)
  warpfuzz_add_target(gated SOURCES gated.cu)
endblock()

if(WARPFUZZ_BUILD_TARGETS)
  warpfuzz_test(cli_tests SOURCES *.cpp LIBRARIES warpfuzz_supervise)
  add_dependencies(cli_tests warpfuzz_programs fuzz_trouble fuzz_reach fuzz_gated)
endif()
