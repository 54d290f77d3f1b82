# The CMake functions that warpfuzz offers to projects, and builds its own targets with.
include_guard(GLOBAL)

# The check of vptrs needs a pipe, and blames a sound call in a target that has run out of descriptors.
set(WARPFUZZ_HOST_FLAGS
  -fsanitize=fuzzer-no-link
  -fsanitize=address -fsanitize=undefined -fno-sanitize=vptr -fno-sanitize-recover=all
  -fno-omit-frame-pointer -fno-optimize-sibling-calls -gline-tables-only
  CACHE STRING "Flags, without commas, that compile and link the host code of fuzz targets")
set(WARPFUZZ_FUZZING_ENGINE -fsanitize=fuzzer CACHE STRING "The flag or library that links libFuzzer")

# The harness takes the traced comparisons, in libFuzzer's place.
set(wrapped const_cmp1 const_cmp2 const_cmp4 const_cmp8 cmp1 cmp2 cmp4 cmp8 switch)
list(TRANSFORM wrapped PREPEND ,--wrap=__sanitizer_cov_trace_)
string(CONCAT wrapped -Wl ${wrapped})
set(_WARPFUZZ_WRAP_FLAG ${wrapped} CACHE INTERNAL "")
unset(wrapped)

# warpfuzz_embed_ptx(TARGET [UNCOUNTED])
#
# Embeds the PTX of TARGET's CUDA sources in their objects, which still work on a GPU. UNCOUNTED
# leaves the kernels out of coverage and mutation totals.
function(warpfuzz_embed_ptx target)
  cmake_parse_arguments(PARSE_ARGV 1 arg UNCOUNTED "" "")
  set_property(TARGET ${target} PROPERTY
    CUDA_COMPILER_LAUNCHER ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/warpfuzz-nvcc)
  if(arg_UNCOUNTED)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-DWARPFUZZ_UNCOUNTED>)
  endif()
endfunction()

# warpfuzz_instrument(TARGET [UNCOUNTED])
#
# Prepares an object or static library for fuzz targets: C++20, embedded PTX, and coverage,
# AddressSanitizer and UBSan in host code. Whatever links it gets the sanitizers' runtime.
function(warpfuzz_instrument target)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CUDA_HOST_COMPILER MATCHES "clang")
    message(FATAL_ERROR "${target}: libFuzzer needs clang. Configure with "
      "-DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CUDA_HOST_COMPILER=clang++-19")
  endif()
  warpfuzz_embed_ptx(${target} ${ARGN})
  list(JOIN WARPFUZZ_HOST_FLAGS "," joined)
  # CMake 3.25 does not know that nvcc has C++20, so the standard is passed as an option.
  set_target_properties(${target} PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED OFF)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${WARPFUZZ_HOST_FLAGS}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;-Xcompiler=${joined}>")
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  target_link_options(${target} INTERFACE ${WARPFUZZ_HOST_FLAGS})
endfunction()

# warpfuzz_add_target(NAME SOURCES SOURCE... [LIBRARIES LIBRARY...] [CORPUS FOLDER])
#
# Makes the libFuzzer program fuzz_NAME, which runs kernels on the simulator, and from the same
# objects (the library fuzz_NAME_objects) gpu/fuzz_NAME, which uses the real CUDA runtime. The test
# NAME.corpus replays FOLDER.
function(warpfuzz_add_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" CORPUS "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "Usage: warpfuzz_add_target(NAME SOURCES SOURCE... [LIBRARIES LIBRARY...] [CORPUS FOLDER])")
  endif()
  set(objects fuzz_${name}_objects)
  add_library(${objects} OBJECT ${arg_SOURCES})
  warpfuzz_instrument(${objects})
  target_link_libraries(${objects} PUBLIC
    ${arg_LIBRARIES} warpfuzz::harness warpfuzz::operators warpfuzz::core)

  _warpfuzz_add_fuzzer(fuzz_${name} warpfuzz::simulator ${objects} ${arg_LIBRARIES})
  _warpfuzz_add_fuzzer(fuzz_${name}_gpu CUDA::cudart ${objects} ${arg_LIBRARIES})
  set(folder ${CMAKE_CURRENT_BINARY_DIR})
  if(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
    set(folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endif()
  set_target_properties(fuzz_${name}_gpu PROPERTIES
    OUTPUT_NAME fuzz_${name} RUNTIME_OUTPUT_DIRECTORY ${folder}/gpu)

  if(arg_CORPUS)
    cmake_path(ABSOLUTE_PATH arg_CORPUS)
    add_test(NAME ${name}.corpus
      COMMAND warpfuzz::cli replay ${arg_CORPUS} --target $<TARGET_FILE:fuzz_${name}>)
  endif()
endfunction()

function(_warpfuzz_add_fuzzer program runtime)
  add_executable(${program})
  set_target_properties(${program} PROPERTIES CUDA_RUNTIME_LIBRARY None LINKER_LANGUAGE CXX)
  target_link_libraries(${program} PRIVATE
    ${runtime} ${ARGN} $<LINK_LIBRARY:WHOLE_ARCHIVE,warpfuzz::entry> ${WARPFUZZ_FUZZING_ENGINE})
  target_link_options(${program} PRIVATE ${_WARPFUZZ_WRAP_FLAG})
  set_property(GLOBAL APPEND PROPERTY WARPFUZZ_FUZZERS ${program})
endfunction()

# Sets `result` to TARGET and every target of this build that it links, directly or not.
function(_warpfuzz_link_closure result target)
  set(closure "")
  set(pending ${target})
  while(pending)
    list(POP_FRONT pending item)
    string(REGEX REPLACE "^\\$<(LINK_ONLY|BUILD_INTERFACE):(.*)>$" "\\2" item "${item}")
    if(NOT TARGET "${item}")
      continue()
    endif()
    get_target_property(aliased ${item} ALIASED_TARGET)
    if(aliased)
      set(item ${aliased})
    endif()
    get_target_property(imported ${item} IMPORTED)
    if(NOT imported AND NOT item IN_LIST closure)
      list(APPEND closure ${item})
      get_property(private TARGET ${item} PROPERTY LINK_LIBRARIES)
      get_property(public TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${private} ${public})
    endif()
  endwhile()
  set(${result} ${closure} PARENT_SCOPE)
endfunction()

# Linking warpfuzz::simulator is all that a program has to do, but a library cannot pass a compiler
# launcher on to its users. So when every target is known, this finds those that link it, takes
# the real runtime away from them, and embeds PTX in them and in the libraries that they link.
function(_warpfuzz_prepare_simulated folder)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
    if("warpfuzz::simulator" IN_LIST libraries)
      set_property(TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY None)
      target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
      _warpfuzz_link_closure(closure ${target})
      foreach(linked IN LISTS closure)
        warpfuzz_embed_ptx(${linked})
      endforeach()
    endif()
  endforeach()
  get_property(folders DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    _warpfuzz_prepare_simulated(${inner})
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR}
  CALL _warpfuzz_prepare_simulated ${CMAKE_SOURCE_DIR})
