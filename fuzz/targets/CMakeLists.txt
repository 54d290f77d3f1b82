# Each NAME.cpp here becomes fuzz_NAME. It links the operators whose "kernels/OPERATOR.hpp" it
# includes, and its own known bugs.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(STRINGS ${source} libraries REGEX "^#include \"kernels/[a-z0-9_]+\\.hpp\"")
  list(TRANSFORM libraries REPLACE ".*kernels/(.+)\\.hpp.*" "kernels_\\1")
  if(TARGET known_bugs_${name})
    list(APPEND libraries known_bugs_${name})
  endif()
  warpfuzz_add_target(${name} SOURCES ${source} LIBRARIES ${libraries})
  warpfuzz_own_code(fuzz_${name}_objects)
endforeach()
