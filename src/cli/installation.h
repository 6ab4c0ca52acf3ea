// Where our own files and the user's toolkit are.
#pragma once

#include <string>

namespace warpgrind {

std::string tool_path();
// lib/warpgrind beside the executable's bin.
std::string library_folder();
// $WARPGRIND_CACHE, or `warpgrind` in the user's cache folder. Empty where there is none.
std::string cache_folder();
// Gives false where the folder cannot be made, or where others can write to it.
bool make_private_folder(const std::string& path);

// The first of: $WARPGRIND_NVCC, the PATH, $CUDA_HOME, $CUDA_PATH, /usr/local/cuda, lib/warpgrind/toolkit, and
// the wheels of the `nvcc` extra.
// Throws where there is none.
std::string find_nvcc();
// Lets the tools that we start find the toolkit's libraries where it comes from NVIDIA's wheels. `find_nvcc` calls it.
void expose_libraries_of(const std::string& nvcc);
// The folder whose `include` holds the headers of that nvcc; empty where there is none.
std::string toolkit_of(const std::string& nvcc);

}  // namespace warpgrind
