warpfuzz_library(simulator ptx/*.cpp exec/*.cpp memory/*.cpp checks/*.cpp runtime/*.cpp)
target_include_directories(warpfuzz_simulator PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(warpfuzz_simulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

# Optimized in every build type. A register is read as whatever type an instruction names, and a
# contracted multiply and add would give the vector handlers other bits than the portable ones.
target_compile_options(warpfuzz_simulator PRIVATE
  -O2 -falign-functions=64 -fno-strict-aliasing -ffp-contract=off -fno-math-errno -Wno-psabi)

# A vzeroupper is a fifth of a short handler, so vector code places its own: `leave_vector_code`.
target_compile_options(warpfuzz_simulator PRIVATE -mno-vzeroupper)

include(runtime/missing_calls.cmake OPTIONAL)
