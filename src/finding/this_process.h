// What a checked process can learn about itself from the kernel and the dynamic loader.
#pragma once

#include <string>
#include <vector>

#include "finding/finding.h"

namespace warpgrind {

std::vector<std::string> own_command_line();

// Turns absolute host addresses into a file and an offset, which stay meaningful after the process has gone.
void relate_to_modules(Stack& stack);

// Replaces the process by `warpgrind run` on the same command line, so that findings are reported however the program
// ends. Returns where that would do harm (the program has begun, or a debugger is attached) or the tool is not found.
void restart_under_warpgrind();

}  // namespace warpgrind
