if(NOT WARPFUZZ_BUILD_TARGETS)
  return()
endif()

warpfuzz_test(gpu_tests SOURCES *.cpp LIBRARIES warpfuzz_supervise)
add_dependencies(gpu_tests warpfuzz_programs record_instructions_gpu)
