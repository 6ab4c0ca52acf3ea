// Puts our libraries and Python hooks in front of NVIDIA's, for programs that were not built for checking.
#pragma once

#include <string>

#include "cli/process.h"
#include "wire/settings.h"

namespace warpgrind {

// As `Command::environment`. `spare_folder` serves where there is no cache. Only a command needs more than NVRTC does.
Words front_environment(const std::string& spare_folder, bool is_command, const Settings& settings);

}  // namespace warpgrind
