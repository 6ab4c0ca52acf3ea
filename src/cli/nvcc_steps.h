// The nvcc runs that stand in for one of the user's command lines.
#pragma once

#include <string>
#include <vector>

#include "cli/host_flags.h"
#include "cli/nvcc_line.h"

namespace warpgrind {

struct NvccStep {
  enum class Purpose : uint8_t { compile, device_link, link };

  Purpose purpose = Purpose::compile;
  Words arguments;
  Words sources;                // Those among the arguments.
  std::string dependency_file;  // Where the step lists the files that it read, if it does.
  Words outputs;
};

// The C++ compiler that nvcc will call.
std::string host_compiler_of(const NvccLine& line);

// nvcc does no device link without its own runtime, so a program is built in separate steps, with the files between
// them in `scratch`. Any other goal takes one step.
std::vector<NvccStep> plan_steps(const NvccLine& line, const BuildMode& mode, const std::string& scratch);

// A checked build stops at PTX. This takes one source on to machine code, for the errors that only the assembler finds.
NvccStep assembler_step(const NvccLine& line, const std::string& source, const std::string& scratch);

// One source as the user's own flags would compile it, with what `ptxas` has to say of each kernel.
NvccStep ordinary_step(const NvccLine& line, const std::string& source, const std::string& scratch);

}  // namespace warpgrind
