# `warpgrind cmake` has this file included before each project() call. It puts WARPGRIND_LAUNCHER in front of every
# compile and link command, which redirects the CUDA libraries however the project names them.

get_property(warpgrind_included GLOBAL PROPERTY WARPGRIND_INCLUDED)
if(warpgrind_included)
  return()
endif()
set_property(GLOBAL PROPERTY WARPGRIND_INCLUDED TRUE)

# CMake tries the compiler without the launcher, and would fail on an architecture that the toolkit has dropped.
# What the project asked for is kept for the launcher, which chooses among those.
macro(warpgrind_keep_architecture)
  if(NOT CMAKE_CUDA_ARCHITECTURES STREQUAL "${WARPGRIND_ARCHITECTURE}")
    set_property(GLOBAL APPEND PROPERTY WARPGRIND_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${WARPGRIND_ARCHITECTURE})
endmacro()
warpgrind_keep_architecture()
variable_watch(CMAKE_CUDA_ARCHITECTURES warpgrind_keep_architecture)

# The FindCUDA module calls nvcc from scripts of its own, which no launcher reaches. It takes the program from here.
set(warpgrind_nvcc "${CMAKE_BINARY_DIR}/CMakeFiles/warpgrind/nvcc")
file(CONFIGURE OUTPUT "${warpgrind_nvcc}" CONTENT "#!/bin/sh\nexec @WARPGRIND_CHECKED_NVCC@ \"$@\"\n" @ONLY)
file(CHMOD "${warpgrind_nvcc}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
set(ENV{CUDA_NVCC_EXECUTABLE} "${warpgrind_nvcc}")
set(CUDA_TOOLKIT_ROOT_DIR "${WARPGRIND_TOOLKIT}" CACHE PATH "The CUDA toolkit")

function(warpgrind_check_folder folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "INTERFACE_LIBRARY|UTILITY")
      get_target_property(wanted ${target} CUDA_ARCHITECTURES)
      if(wanted STREQUAL "${WARPGRIND_ARCHITECTURE}")
        get_property(wanted GLOBAL PROPERTY WARPGRIND_ARCHITECTURES)
      endif()
      list(TRANSFORM wanted REPLACE "^all.*" 90)
      # CMake itself refuses `native` where there is no GPU.
      list(FILTER wanted INCLUDE REGEX "^(75|[89][0-9]|[0-9][0-9][0-9])")
      list(REMOVE_DUPLICATES wanted)
      if(NOT wanted)
        set(wanted OFF)
      endif()
      set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${wanted}" RULE_LAUNCH_COMPILE "${WARPGRIND_LAUNCHER}"
                                                 RULE_LAUNCH_LINK "${WARPGRIND_LAUNCHER}")
      # A launcher such as ccache would hide from ours which compiler is meant.
      foreach(language C CXX CUDA)
        set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
      endforeach()
    endif()
  endforeach()
  get_property(subfolders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    warpgrind_check_folder("${subfolder}")
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL warpgrind_check_folder "${CMAKE_SOURCE_DIR}")
