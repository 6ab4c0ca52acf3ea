# An installation mirrors the build tree, bin/warpgrind beside lib/warpgrind/, and may be moved as a whole.

# In a wheel, these two land in the environment's own bin/ and lib/, so that no Python runs before the tool.
if(SKBUILD)
  set(program_folder ${SKBUILD_SCRIPTS_DIR})
  set(library_parent ${SKBUILD_DATA_DIR}/lib)
else()
  set(program_folder bin)
  set(library_parent lib)
endif()

install(TARGETS warpgrind DESTINATION ${program_folder})
# `toolkit` is where ./dev links NVIDIA's wheels, which are not ours to ship.
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} DESTINATION ${library_parent} USE_SOURCE_PERMISSIONS
        PATTERN toolkit EXCLUDE)
