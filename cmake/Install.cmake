# An installation mirrors the build tree, bin/warpgrind beside lib/warpgrind/, and may be moved as a whole.

# In a wheel, all of it lands in the environment's own prefix, so that no Python runs before the tool.
if(SKBUILD)
  set(prefix ${SKBUILD_DATA_DIR})
else()
  set(prefix .)
endif()

install(TARGETS warpgrind DESTINATION ${prefix}/bin)
# `toolkit` is where ./dev links NVIDIA's wheels, which are not ours to ship.
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} DESTINATION ${prefix}/lib USE_SOURCE_PERMISSIONS
        PATTERN toolkit EXCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share DESTINATION ${prefix})

if(WARPGRIND_PORTABLE)
  if(NOT TARGET warpgrind-source)
    message(FATAL_ERROR "a portable build needs libclang, for the source checks")
  endif()
  find_program(PATCHELF patchelf REQUIRED)
  cmake_path(GET WARPGRIND_CLANG_INCLUDE PARENT_PATH environment)
  configure_file(cmake/Bundle.cmake bundle.cmake @ONLY)
  install(SCRIPT ${PROJECT_BINARY_DIR}/bundle.cmake)
endif()
