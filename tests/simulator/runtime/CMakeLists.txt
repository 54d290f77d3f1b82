# Several architectures, to test the choice between them.
add_library(runtime_test_kernels OBJECT kernels.cu)
warpfuzz_own_code(runtime_test_kernels)
set_target_properties(runtime_test_kernels PROPERTIES
  CUDA_STANDARD 17 CUDA_ARCHITECTURES "75-virtual;80-virtual;90-virtual")

warpfuzz_test(runtime_tests SOURCES *.cpp LIBRARIES warpfuzz::simulator runtime_test_kernels)
