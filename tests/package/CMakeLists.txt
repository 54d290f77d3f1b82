# These use the installed package from a folder that holds nothing of the checkout.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(prefix "${CMAKE_CURRENT_BINARY_DIR}/installed here")
add_test(NAME package.install
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
set_tests_properties(package.install PROPERTIES FIXTURES_SETUP installed)

foreach(script example new_target)
  add_test(NAME package.${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${prefix})
  set_tests_properties(package.${script} PROPERTIES FIXTURES_REQUIRED installed COST 100
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CUDAHOSTCXX=${CMAKE_CXX_COMPILER};CUDACXX=${CMAKE_CUDA_COMPILER}")
endforeach()
