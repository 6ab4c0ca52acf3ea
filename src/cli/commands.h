// The verbs of the command line. Each takes the words after its name and gives the exit status, or throws.
#pragma once

#include "cli/process.h"

namespace warpgrind {

int run_command(const Words& arguments);
int profile_command(const Words& arguments);
int lint_command(const Words& arguments);
int report_command(const Words& arguments);
int explain_command(const Words& arguments);
int doctor_command(const Words& arguments);

int nvcc_command(const Words& arguments);
int cxx_command(const Words& arguments);
int cmake_command(const Words& arguments);
int meson_command(const Words& arguments);
// Stands in front of any command of a build, and changes those of compilers.
int launch_command(const Words& arguments);

// Writes to stdout, or throws.
void print(std::string_view text);

}  // namespace warpgrind
