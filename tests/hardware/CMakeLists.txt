# The recorder calls only the CUDA runtime API, so the same objects link with either runtime.
add_library(instruction_recorder STATIC
  recorder/edge_operands.cpp recorder/forms.cpp recorder/recording.cpp)
warpfuzz_own_code(instruction_recorder)
target_include_directories(instruction_recorder SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(instruction_recorder PRIVATE fmt::fmt)

add_executable(record_instructions_gpu recorder/main.cpp)
warpfuzz_own_code(record_instructions_gpu)
target_link_libraries(record_instructions_gpu PRIVATE instruction_recorder CUDA::cudart)
set_target_properties(record_instructions_gpu PROPERTIES
  OUTPUT_NAME record_instructions RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpu)

warpfuzz_test(hardware_test SOURCES *.cpp LIBRARIES instruction_recorder warpfuzz::simulator)
