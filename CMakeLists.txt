cmake_minimum_required(VERSION 3.25)
project(warpgrind VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpgrind)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let checkouts share their results. ccache's manual asks for this sloppiness with precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

option(WARPGRIND_PORTABLE "Install the libraries that warpgrind uses along with it; see cmake/Bundle.cmake" OFF)
if(WARPGRIND_PORTABLE)
  add_link_options(-static-libstdc++ -static-libgcc)
endif()

include(CTest)
include(cmake/Parts.cmake)

foreach(part support arch finding wire ptx memory model host profile cpu gpu sample race checks core api attach source report cli)
  add_subdirectory(src/${part})
endforeach()
add_subdirectory(src/python)
warpgrind_tool_target(tool)
include(cmake/Install.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
