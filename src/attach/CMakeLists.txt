include(${PROJECT_SOURCE_DIR}/cmake/CudaHeaders.cmake)
find_package(Eigen3 REQUIRED NO_MODULE)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
warpgrind_list_error_names(${generated}/error_names.inc)
warpgrind_find_functions(functions "cuda[A-Z]" cuda_runtime_api.h cuda_gl_interop.h)
warpgrind_write_lines(${generated}/runtime_functions.inc "${functions}")
warpgrind_list_per_thread_twins(${generated}/per_thread_twins.inc)

add_library(warpgrind_cuda_headers INTERFACE)
target_include_directories(warpgrind_cuda_headers SYSTEM INTERFACE ${WARPGRIND_CUDA_INCLUDE_DIR} ${generated})
target_compile_definitions(warpgrind_cuda_headers INTERFACE CUDA_ENABLE_DEPRECATED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp api/*.cpp cublas/*.cpp link/*.cpp)
list(FILTER sources EXCLUDE REGEX "/start\\.cpp$")
add_library(warpgrind_cudart SHARED ${sources})
target_link_libraries(warpgrind_cudart PRIVATE warpgrind_cuda_headers warpgrind_checks warpgrind_cpu warpgrind_gpu
                      warpgrind_ptx Eigen3::Eigen)
# The library brings its own C++ runtime and exports nothing but the API: see link/isolation.cpp.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/link/exports.map)
target_link_options(warpgrind_cudart PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${exports},--as-needed,-Bsymbolic-functions,-z,nodelete,--gc-sections
                    LINKER:--wrap=pthread_create,--wrap=__cxa_atexit)
set_target_properties(warpgrind_cudart PROPERTIES LINK_DEPENDS ${exports})
set_source_files_properties(link/isolation.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)
# The exported functions are thin, and compile in half the time this way.
file(GLOB thin_sources api/*.cpp cublas/context.cpp cublas/matrices.cpp link/other_functions.cpp)
set_source_files_properties(${thin_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)

add_library(warpgrind_start STATIC link/start.cpp)
target_link_libraries(warpgrind_start PRIVATE warpgrind_options)
set_target_properties(warpgrind_start PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_subdirectory(stand_ins)
