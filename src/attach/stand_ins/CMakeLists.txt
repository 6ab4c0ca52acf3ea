# libwarpgrind_NAME.so takes the place of `-lNAME`, and exports the functions in `lines`.
function(warpgrind_stand_in name lines)
  if(NOT lines)
    return()
  endif()
  warpgrind_write_lines(${CMAKE_CURRENT_BINARY_DIR}/${name}/functions.inc "${lines}")
  add_library(warpgrind_${name} SHARED library.cpp)
  target_include_directories(warpgrind_${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_link_libraries(warpgrind_${name} PRIVATE warpgrind_cudart)
  target_link_options(warpgrind_${name} PRIVATE LINKER:--as-needed)
  set_target_properties(warpgrind_${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
endfunction()

# Our own routines are exported even where cuBLAS's headers are missing.
file(GLOB routines ${PROJECT_SOURCE_DIR}/src/api/cublas/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${routines})
warpgrind_match_headers(ours "[( ](cublas[A-Z][A-Za-z0-9_]*)," "WARPGRIND_FUNCTION(\\1)" ${routines})
warpgrind_find_functions(theirs cublas cublas_api.h cublas.h cublasLt.h cublasXt.h)
warpgrind_stand_in(cublas "${ours};${theirs}")

# The driver's header renames many functions by macro, some of them twice.
warpgrind_find_functions(plain "cu[A-Z]" cuda.h)
warpgrind_match_headers(renamed "[( ](cu[A-Z][A-Za-z0-9]*_v[0-9])" "WARPGRIND_FUNCTION(\\1)" cuda.h)
warpgrind_stand_in(cuda "${plain};${renamed}")

foreach(library "nvrtc;nvrtc.h" "cufft;cufft.h;cufftXt.h" "curand;curand.h" "cusparse;cusparse.h"
                "cusolver;cusolverDn.h;cusolverSp.h;cusolverRf.h;cusolverSp_LOWLEVEL_PREVIEW.h")
  list(POP_FRONT library name)
  warpgrind_find_functions(lines ${name} ${library})
  warpgrind_stand_in(${name} "${lines}")
endforeach()
