// `compile_commands.json`, as CMake, Meson and Bear write it.
#pragma once

#include <string>
#include <vector>

#include "cli/nvcc_line.h"

namespace warpgrind {

struct CompileCommand {
  std::string directory;
  std::string file;
  Words words;  // From the compiler on, without a launcher before it.
};

// Throws where the file cannot be read, or is no such database.
std::vector<CompileCommand> read_compilation_database(const std::string& path);

}  // namespace warpgrind
