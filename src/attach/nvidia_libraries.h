#pragma once

#include <string>
#include <vector>

namespace warpgrind::attach {

// The file names of NVIDIA's own libraries in this process.
std::vector<std::string> loaded_nvidia_libraries();

}  // namespace warpgrind::attach
