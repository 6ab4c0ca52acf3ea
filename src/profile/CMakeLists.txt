warpgrind_part(profile warpgrind_model warpgrind_ptx)
if(BUILD_TESTING)
  target_compile_definitions(profile_test PRIVATE WARPGRIND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
