include(${PROJECT_SOURCE_DIR}/cmake/CudaHeaders.cmake)
find_package(Eigen3 REQUIRED NO_MODULE)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
warpgrind_list_error_names(${generated}/error_names.inc)
warpgrind_list_driver_error_names(${generated}/driver_error_names.inc)
warpgrind_find_functions(functions "cuda[A-Z]" cuda_runtime_api.h cuda_gl_interop.h)
warpgrind_write_lines(${generated}/runtime_functions.inc "${functions}")
warpgrind_list_per_thread_twins(${generated}/per_thread_twins.inc)

# Objects, since a linker would leave out of an archive what only the checked program calls.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpgrind_api OBJECT ${sources})
target_link_libraries(warpgrind_api PUBLIC warpgrind_core PRIVATE Eigen3::Eigen)
target_include_directories(warpgrind_api SYSTEM PRIVATE ${WARPGRIND_CUDA_INCLUDE_DIR} ${generated})
target_compile_definitions(warpgrind_api PRIVATE CUDA_ENABLE_DEPRECATED)
# The exported functions are thin, and compile in half the time this way.
target_compile_options(warpgrind_api PRIVATE $<$<CONFIG:Release>:-Og>)
warpgrind_precompile(warpgrind_api core/context.h)
file(GLOB thin_sources cudart/*.cpp driver/*.cpp nvrtc/*.cpp python/*.cpp cublas/context.cpp cublas/matrices.cpp)
list(REMOVE_ITEM sources ${thin_sources})
set_source_files_properties(${sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
