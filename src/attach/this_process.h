// What a checked process can learn about itself from the kernel and the dynamic loader.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "finding/finding.h"

namespace warpgrind {

std::vector<std::string> own_command_line();

// The encoded settings of the `warpgrind run` that this process descends from, if any. Where a tool in between has
// cleared the environment, as tox does, they come from a memory file that the ancestor keeps open.
std::optional<std::string> inherited_settings();

// Turns absolute host addresses into a file and an offset, which stay meaningful after the process has gone.
void relate_to_modules(Stack& stack);

// Replaces the process by `warpgrind run` on the same command line, so that findings are reported however the program
// ends. Returns where that would do harm (the program has begun, or a debugger is attached) or the tool is not found.
void restart_under_warpgrind();

// Under `ulimit -s unlimited`, which clusters often set, Linux maps libraries where device addresses lie. This starts
// the process anew with a limit. Returns where there is no need, or the program has begun.
void restart_with_bounded_stack();

}  // namespace warpgrind
