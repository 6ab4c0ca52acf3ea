#pragma once

#include <string>

#include "cli/process.h"

namespace warpgrind {

// Throws for a shell that we do not know.
std::string completion_script(const std::string& shell, const Words& verbs);

}  // namespace warpgrind
