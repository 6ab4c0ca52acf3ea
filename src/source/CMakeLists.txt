warpgrind_part(source warpgrind_wire)

# clang/ is a program of its own. Without libclang it is left out, and runs say that the source checks were skipped.
get_target_property(sources warpgrind_source SOURCES)
file(GLOB clang_sources CONFIGURE_DEPENDS clang/*.cpp)
list(REMOVE_ITEM sources ${clang_sources})
set_target_properties(warpgrind_source PROPERTIES SOURCES "${sources}")

find_path(WARPGRIND_CLANG_INCLUDE clang-c/Index.h HINTS /usr/lib/llvm-23/include /usr/lib/llvm-22/include)
find_library(WARPGRIND_CLANG_LIBRARY clang HINTS ${WARPGRIND_CLANG_INCLUDE}/../lib)
if(WARPGRIND_CLANG_INCLUDE AND WARPGRIND_CLANG_LIBRARY)
  # Older releases cannot parse the headers of CUDA 13.
  file(GLOB resources LIST_DIRECTORIES true ${WARPGRIND_CLANG_INCLUDE}/../lib*/clang/*)
  list(FILTER resources INCLUDE REGEX "/(2[2-9]|[3-9][0-9])[.0-9]*$")
endif()
if(NOT resources)
  message(WARNING "libclang 22 or newer was not found: warpgrind is built without its source checks")
  return()
endif()

add_executable(warpgrind-source ${clang_sources})
target_include_directories(warpgrind-source SYSTEM PRIVATE ${WARPGRIND_CLANG_INCLUDE})
target_link_libraries(warpgrind-source PRIVATE warpgrind_source ${WARPGRIND_CLANG_LIBRARY})
list(GET resources -1 resources)
cmake_path(NORMAL_PATH resources)
if(WARPGRIND_PORTABLE)
  file(COPY ${resources}/include DESTINATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/clang
       REGEX "/(arm_|riscv_|hexagon_|hvx_|ppc_|altivec|opencl|hlsl)" EXCLUDE)
  set(resources clang)
endif()
target_compile_definitions(warpgrind-source PRIVATE WARPGRIND_CLANG_RESOURCES="${resources}")
# Nearly all of its time is Clang's.
target_compile_options(warpgrind-source PRIVATE -O0)
warpgrind_precompile(warpgrind-source)
set_target_properties(warpgrind-source PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
