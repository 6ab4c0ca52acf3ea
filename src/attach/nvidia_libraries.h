#pragma once

#include <string>
#include <vector>

namespace warpgrind::attach {

// The file names of NVIDIA's own libraries in this process.
std::vector<std::string> loaded_nvidia_libraries();

// On a GPU, their calls of our stand-ins are passed on to NVIDIA's driver and NVRTC. Whether there has been one.
bool has_passed_calls_on();

}  // namespace warpgrind::attach
