# Run by CPack on the files of the .deb.
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/usr/bin)
file(CREATE_LINK ${CPACK_PACKAGING_INSTALL_PREFIX}/bin/warpfuzz
  ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/warpfuzz SYMBOLIC)
