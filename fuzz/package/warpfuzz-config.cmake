include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit 13)

include(${CMAKE_CURRENT_LIST_DIR}/warpfuzz-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/warpfuzz-functions.cmake)
