# A library that takes the place of one of NVIDIA's for a program that was not built for checking. Its symbols have
# the version that NVIDIA's have, which is its file's name.
function(warpgrind_front target file version)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${file}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "${file} {};\n")
  string(REGEX MATCH "^lib([a-z]+)" name ${file})
  # Beside a GPU, cuBLAS is NVIDIA's own.
  set(folder front)
  if(name STREQUAL libcublas)
    set(folder front-on-cpu)
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${CMAKE_MATCH_1} SUFFIX .so.${version}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder}
                        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/..)
  target_link_libraries(${target} PRIVATE warpgrind_cudart)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
endfunction()

# libwarpgrind_NAME.so takes the place of `-lNAME`, and exports the functions in `lines`. The arguments after these
# are the versions under which it also goes in front of NVIDIA's.
function(warpgrind_stand_in name lines)
  if(NOT lines)
    return()
  endif()
  warpgrind_write_lines(${CMAKE_CURRENT_BINARY_DIR}/${name}/functions.inc "${lines}")
  add_library(${name}_functions OBJECT library.cpp)
  target_include_directories(${name}_functions PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_compile_definitions(${name}_functions PRIVATE
                             WARPGRIND_REFUSAL="warpgrind_refuse_$<$<STREQUAL:${name},cuda>:driver_>function")
  add_library(warpgrind_${name} SHARED $<TARGET_OBJECTS:${name}_functions>)
  target_link_libraries(warpgrind_${name} PRIVATE warpgrind_cudart)
  target_link_options(warpgrind_${name} PRIVATE LINKER:--as-needed)
  set_target_properties(warpgrind_${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  foreach(version IN LISTS ARGN)
    add_library(front_${name}_${version} SHARED $<TARGET_OBJECTS:${name}_functions>)
    warpgrind_front(front_${name}_${version} lib${name}.so.${version} ${version})
  endforeach()
endfunction()

foreach(version 12 13)
  add_library(front_cudart_${version} SHARED runtime.cpp)
  target_compile_definitions(front_cudart_${version} PRIVATE WARPGRIND_CUDA_MAJOR=${version})
  warpgrind_front(front_cudart_${version} libcudart.so.${version} ${version})
endforeach()

# Our own routines are exported even where cuBLAS's headers are missing.
file(GLOB routines ${PROJECT_SOURCE_DIR}/src/api/cublas/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${routines})
warpgrind_match_headers(ours "[( ](cublas[A-Z][A-Za-z0-9_]*)," "WARPGRIND_FUNCTION(\\1)" ${routines})
warpgrind_find_functions(theirs cublas cublas_api.h cublas.h cublasLt.h cublasXt.h)
warpgrind_stand_in(cublas "${ours};${theirs}" 13)

# The driver's header renames many functions by macro, some of them twice.
warpgrind_match_headers(replaced "#define cu[A-Za-z0-9]+ +(cu[A-Z][A-Za-z0-9_]*)" "WARPGRIND_FUNCTION(\\1)" cuda.h)
warpgrind_find_functions(plain "cu[A-Z]" cuda.h)
warpgrind_match_headers(renamed "[( ](cu[A-Z][A-Za-z0-9]*_v[0-9])" "WARPGRIND_FUNCTION(\\1)" cuda.h)
warpgrind_match_headers(streams "_PTSZ\\((cu[A-Za-z0-9_]+)\\)" "WARPGRIND_FUNCTION(\\1_ptsz)" cuda.h)
warpgrind_match_headers(defaults "_PTDS\\((cu[A-Za-z0-9_]+)\\)" "WARPGRIND_FUNCTION(\\1_ptds)" cuda.h)
warpgrind_find_functions(profiler "cu[A-Z]" cudaProfiler.h)
warpgrind_stand_in(cuda "${plain};${replaced};${renamed};${streams};${defaults};${profiler}" 1)

# Python's packages bring NVRTC along, so its functions are exported even where its header is missing.
warpgrind_match_headers(ours "(NVRTC\\(|NVRTC_AS\\(|warpgrind_)(nvrtc[A-Z][A-Za-z]*)" "WARPGRIND_FUNCTION(\\2)"
                        ${PROJECT_SOURCE_DIR}/src/api/nvrtc/nvrtc.cpp)
warpgrind_find_functions(theirs nvrtc nvrtc.h)
# cuDNN looks this one up, and its calls go to NVIDIA's.
warpgrind_stand_in(nvrtc "${ours};${theirs};WARPGRIND_FUNCTION(__nvrtcCPEx)" 12 13)

foreach(library "cufft;cufft.h;cufftXt.h" "curand;curand.h" "cusparse;cusparse.h"
                "cusolver;cusolverDn.h;cusolverSp.h;cusolverRf.h;cusolverSp_LOWLEVEL_PREVIEW.h")
  list(POP_FRONT library name)
  warpgrind_find_functions(lines ${name} ${library})
  warpgrind_stand_in(${name} "${lines}")
endforeach()
