#pragma once

#include <string>
#include <vector>

namespace warpgrind::runtime {

// The file names of NVIDIA's own libraries in this process.
std::vector<std::string> loaded_nvidia_libraries();

}  // namespace warpgrind::runtime
