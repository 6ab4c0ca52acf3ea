# The same program, in the manner of projects from before CMake knew CUDA as a language.
cmake_minimum_required(VERSION 3.10)
project(old LANGUAGES CXX)
find_package(CUDA REQUIRED)
set(CUDA_NVCC_FLAGS -O3 -gencode arch=compute_52,code=sm_52)
set(CUDA_SEPARABLE_COMPILATION ON)
cuda_add_executable(app ../main.cpp ../fill.cu ../value.cu)
