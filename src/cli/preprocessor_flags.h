// All that reaches the preprocessor from an nvcc command line, spelt for Clang.
#pragma once

#include <string>

#include "cli/nvcc_line.h"

namespace warpgrind {

// Macros and include folders from nvcc's options, from those that it passes on to the host compiler, and from its
// environment; and the macros that nvcc and the host compiler define by themselves, where the sources test them.
Words preprocessor_flags(const std::string& nvcc, const NvccLine& line);

}  // namespace warpgrind
