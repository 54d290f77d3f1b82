# The .deb keeps the fuzz programs out of /usr/bin. CMake's find_package looks in /opt by itself.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_PACKAGING_INSTALL_PREFIX /opt/warpfuzz)
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/link-into-path.cmake)
endif()
