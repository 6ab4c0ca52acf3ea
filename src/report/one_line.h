// Findings in the format of GCC's messages, which Vim, Emacs and VS Code turn into places to jump to.
#pragma once

#include <string>

#include "report/report.h"

namespace warpgrind {

// A line for the finding, and a `note` line for each related place, note and help.
std::string render_like_gcc(const Entry& entry);
// The first line of each warning in what nvcc and the host compiler printed.
std::string warnings_like_gcc(std::string_view compiler_output);

}  // namespace warpgrind
