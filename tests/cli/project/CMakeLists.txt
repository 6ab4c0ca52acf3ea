# An ordinary project, which knows nothing of warpgrind.
cmake_minimum_required(VERSION 3.24)
project(ordinary LANGUAGES CXX)
# CUDA 13 refuses these.
set(CMAKE_CUDA_ARCHITECTURES 52 61)
enable_language(CUDA)
include(CTest)
find_package(CUDAToolkit REQUIRED)
find_package(GTest REQUIRED)

add_library(fill STATIC fill.cu value.cu)
set_target_properties(fill PROPERTIES CUDA_ARCHITECTURES 90-real CUDA_SEPARABLE_COMPILATION ON)
add_executable(app main.cpp)
set_target_properties(app PROPERTIES CUDA_ARCHITECTURES 90-real CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(app fill CUDA::cudart_static)
add_test(NAME fits COMMAND app 8)
add_test(NAME overruns COMMAND app 9)

add_library(norm SHARED norm.cu)
set_target_properties(norm PROPERTIES CUDA_ARCHITECTURES native)
target_link_libraries(norm PRIVATE CUDA::cublas)
add_executable(norm_test norm_test.cpp)
target_link_libraries(norm_test norm GTest::gtest_main)
gtest_discover_tests(norm_test DISCOVERY_TIMEOUT 60)
