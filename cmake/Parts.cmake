# Each folder of src/ is one static library, `warpgrind_<folder>`, with its unit tests in `<folder>_test`.

option(WARPGRIND_WERROR "Treat compiler warnings as errors" OFF)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
if(BUILD_TESTING)
  find_package(GTest REQUIRED)
endif()

add_library(warpgrind_options INTERFACE)
target_include_directories(warpgrind_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(warpgrind_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                                                   $<$<BOOL:${WARPGRIND_WERROR}>:-Werror>)
target_link_libraries(warpgrind_options INTERFACE fmt::fmt Threads::Threads)

# Builds every source below the current folder but `main.cpp`. The arguments after the name are what the part may use.
function(warpgrind_part name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")
  add_library(warpgrind_${name} STATIC ${sources})
  target_link_libraries(warpgrind_${name} PUBLIC warpgrind_options ${ARGN})
  if(BUILD_TESTING AND tests)
    add_executable(${name}_test ${tests})
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
    # Tests spend their time in the code under test; optimising them only slows the build.
    target_compile_options(${name}_test PRIVATE -O0)
    target_link_libraries(${name}_test PRIVATE warpgrind_${name} GTest::gmock GTest::gtest_main)
    add_test(NAME ${name}_test COMMAND ${name}_test)
    set_tests_properties(${name}_test PROPERTIES LABELS unit)
  endif()
endfunction()

# A target for everything below src/ but the tests.
function(warpgrind_tool_target name)
  add_custom_target(${name})
  get_directory_property(folders SUBDIRECTORIES)
  while(folders)
    list(POP_FRONT folders folder)
    get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
    list(APPEND folders ${subfolders})
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    list(FILTER targets EXCLUDE REGEX "_(test|fuzz)$")
    foreach(target IN LISTS targets)
      add_dependencies(${name} ${target})
    endforeach()
  endwhile()
endfunction()
