# What users get: the files that `warpfuzz` compiles their sources with, the CMake package, and the
# .deb and tarball. `warpfuzz` finds its files relative to itself, so folders have fixed names, and
# the build tree is given the same layout as an installation.
include(CMakePackageConfigHelpers)

set(package_folder lib/cmake/warpfuzz)
set(libraries simulator numerics core operators harness entry gtest)
list(TRANSFORM libraries PREPEND warpfuzz_)

set(package_files warpfuzz-nvcc warpfuzz_embed_ptx.h warpfuzz-functions.cmake)
foreach(file IN LISTS package_files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${package_folder}/${file} COPYONLY)
endforeach()

set(public_folders fuzz simulator reference reference/numerics)
list(TRANSFORM public_folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/include/warpfuzz/*")
file(GLOB headers CONFIGURE_DEPENDS ${public_folders})
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/include/warpfuzz)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/warpfuzz)
foreach(header IN LISTS headers)
  cmake_path(GET header FILENAME name)
  file(CREATE_LINK ${header} ${PROJECT_BINARY_DIR}/include/warpfuzz/${name} SYMBOLIC)
endforeach()

set(clang clang++)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(clang ${CMAKE_CXX_COMPILER})
endif()
list(JOIN WARPFUZZ_HOST_FLAGS "," fuzzing_flags)
string(REGEX MATCH "-fuse-ld=[^ ]+" linker_flags "${CMAKE_EXE_LINKER_FLAGS}")
configure_file(toolchain.hpp.in ${PROJECT_BINARY_DIR}/generated/toolchain.hpp @ONLY)
target_include_directories(warpfuzz_cli PRIVATE ${PROJECT_BINARY_DIR}/generated)

# Everything that the verbs run or link users' sources with.
get_property(fuzzers GLOBAL PROPERTY WARPFUZZ_FUZZERS)
set(linked ${libraries})
list(REMOVE_ITEM linked warpfuzz_gtest)
add_custom_target(warpfuzz_programs)
add_dependencies(warpfuzz_programs warpfuzz_cli ${linked} ${fuzzers})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set_target_properties(warpfuzz_cli ${libraries} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS warpfuzz_cli ${libraries} EXPORT warpfuzz
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib
  INCLUDES DESTINATION include)
foreach(fuzzer IN LISTS fuzzers)
  if(fuzzer MATCHES "_gpu$")
    set_target_properties(${fuzzer} PROPERTIES
      INSTALL_RPATH "$ORIGIN/../../lib;${CUDAToolkit_LIBRARY_DIR}")
    install(TARGETS ${fuzzer} DESTINATION bin/gpu)
  else()
    set_target_properties(${fuzzer} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
    install(TARGETS ${fuzzer} DESTINATION bin)
  endif()
endforeach()
install(FILES ${headers} DESTINATION include/warpfuzz)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpus ${PROJECT_SOURCE_DIR}/fuzz/templates
  DESTINATION share/warpfuzz)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/kernels DESTINATION share/warpfuzz/sources)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/fuzz/targets DESTINATION share/warpfuzz/sources/fuzz)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/warpfuzz)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/warpfuzz)

write_basic_package_version_file(warpfuzz-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT warpfuzz NAMESPACE warpfuzz:: FILE warpfuzz-targets.cmake
  DESTINATION ${package_folder})
install(PROGRAMS warpfuzz-nvcc DESTINATION ${package_folder})
install(FILES warpfuzz_embed_ptx.h warpfuzz-functions.cmake warpfuzz-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/warpfuzz-config-version.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The warpfuzz project")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/cpack-options.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CUDAToolkit_LIBRARY_DIR})
# The CUDA toolkit is left out: it comes under many names, and often not as a package.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-19, libclang-rt-19-dev, lld-19, llvm-19")
include(CPack)
