block()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  warpfuzz_add_target(doubler SOURCES doubler.cu)
endblock()

warpfuzz_test(campaign_tests SOURCES *.cpp LIBRARIES warpfuzz_campaign)

# These run the program, Slurm and a browser as users do.
foreach(script campaign/verbs campaign/slurm reports/reports)
  cmake_path(GET script FILENAME name)
  add_test(NAME nightly.${name} COMMAND python3 -B ${PROJECT_SOURCE_DIR}/tests/${script}_test.py)
  set_tests_properties(nightly.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "WARPFUZZ_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
endforeach()
