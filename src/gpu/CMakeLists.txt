include(${PROJECT_SOURCE_DIR}/cmake/CudaHeaders.cmake)

warpgrind_part(gpu warpgrind_model warpgrind_ptx ${CMAKE_DL_LIBS})
target_include_directories(warpgrind_gpu SYSTEM PUBLIC ${WARPGRIND_CUDA_INCLUDE_DIR})
