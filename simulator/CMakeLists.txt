warpfuzz_library(simulator *.cpp)
get_target_property(sources warpfuzz_simulator SOURCES)
list(FILTER sources EXCLUDE REGEX "/api/drop_in/")
set_target_properties(warpfuzz_simulator PROPERTIES SOURCES "${sources}")
target_link_options(warpfuzz_simulator PRIVATE
  LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/api/hidden.map)
target_include_directories(warpfuzz_simulator PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(warpfuzz_simulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

# Optimized in every build type. A register is read as whatever type an instruction names, and a
# contracted multiply and add would give the vector handlers other bits than the portable ones.
target_compile_options(warpfuzz_simulator PRIVATE
  -O2 -falign-functions=64 -fno-strict-aliasing -ffp-contract=off -fno-math-errno -Wno-psabi)

# A vzeroupper is a fifth of a short handler, so vector code places its own: `leave_vector_code`.
target_compile_options(warpfuzz_simulator PRIVATE -mno-vzeroupper)

find_package(Eigen3 REQUIRED NO_MODULE)
target_link_libraries(warpfuzz_simulator PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
# A program that the simulator is preloaded into keeps its own Eigen.
set_source_files_properties(api/cublas/eigen.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-fvisibility=hidden;-DEIGEN_NO_DEBUG")

find_package(xbyak REQUIRED)
target_link_libraries(warpfuzz_simulator PRIVATE $<BUILD_INTERFACE:xbyak::xbyak>)

include(api/toolkit_tables.cmake)
add_subdirectory(api/drop_in)
