// A checked build is for compute capability 8.0. Where the user asks for a newer one, the code that only this would
// compile must count neither as checked nor as the user's mistake.
#pragma once

#include <optional>
#include <string>

#include "cli/build.h"
#include "cli/staging.h"

namespace warpgrind {

// The newest that the command line names, such as `90a`; nothing where that is 8.0 or older.
std::optional<std::string> newer_architecture(const NvccLine& line);

// With this header before each source, and the macro below, the program tells the runtime what it was meant for. So
// also one that Make or CMake built ends as `unsupported`.
std::string declaring_header();
// Names the architecture, and the first line of the user's own that differs there.
std::string declaring_macro(const BuildRequest& request, const Staging& staging, const std::string& architecture);

// For a build that has failed. Nothing where the architecture is not to blame. Otherwise what nvcc says for that
// architecture, which is empty where the device code compiles.
std::optional<std::string> errors_for(const BuildRequest& request, const NvccLine& line,
                                      const std::string& architecture);

}  // namespace warpgrind
