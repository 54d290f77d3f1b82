find_library(MPFR_LIBRARY mpfr REQUIRED)

warpfuzz_test(instruction_test SOURCES *.cpp *.cu ../ptx/*.cpp
  LIBRARIES instruction_recorder warpfuzz::simulator ${MPFR_LIBRARY})
set_target_properties(instruction_test PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED OFF)
target_compile_options(instruction_test PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
