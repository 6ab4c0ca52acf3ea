// Where our own files and the user's toolkit are.
#pragma once

#include <string>

namespace warpgrind {

std::string tool_path();
// lib/warpgrind beside the executable's bin.
std::string library_folder();
// The first of: $WARPGRIND_NVCC, the PATH, $CUDA_HOME, $CUDA_PATH, /usr/local/cuda, lib/warpgrind/toolkit, and
// the wheels of the `nvcc` extra.
// Throws where there is none.
std::string find_nvcc();
// The folder whose `include` holds the headers of that nvcc; empty where there is none.
std::string toolkit_of(const std::string& nvcc);

}  // namespace warpgrind
