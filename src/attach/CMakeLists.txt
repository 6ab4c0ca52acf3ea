include(${PROJECT_SOURCE_DIR}/cmake/CudaHeaders.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/start\\.cpp$")
add_library(warpgrind_cudart SHARED ${sources})
target_link_libraries(warpgrind_cudart PRIVATE warpgrind_api warpgrind_cpu warpgrind_gpu warpgrind_sample)
# The library brings its own C++ runtime and exports nothing but the API: see isolation.cpp.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(warpgrind_cudart PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${exports},--as-needed,-Bsymbolic-functions,-z,nodelete,--gc-sections
                    LINKER:--wrap=pthread_create,--wrap=__cxa_atexit)
set_target_properties(warpgrind_cudart PROPERTIES LINK_DEPENDS ${exports})
set_source_files_properties(isolation.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)


add_library(warpgrind_start STATIC start.cpp)
target_link_libraries(warpgrind_start PRIVATE warpgrind_options)
set_target_properties(warpgrind_start PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_subdirectory(stand_ins)
