// A checked build is for an architecture that warpgrind models. Where the user asks for a newer one, the code that only
// this would compile must count neither as checked nor as the user's mistake.
#pragma once

#include <optional>
#include <string>

#include "arch/architecture.h"
#include "cli/build.h"
#include "cli/staging.h"

namespace warpgrind {

// The one that a build with this command line is checked as.
const Architecture& checked_architecture(const NvccLine& line);
// The newest that the command line names, such as `90a`; nothing where that is no newer than the one above.
std::optional<std::string> newer_architecture(const NvccLine& line);

// With `checked_build.h` before each source, and the macro below, the program tells the runtime what it was meant for.
// So also one that Make or CMake built ends as `unsupported`.
// Names the architecture, and the first line of the user's own that differs there.
std::string declaring_macro(const BuildRequest& request, const Staging& staging, const std::string& architecture);

// For a build that has failed. Nothing where the architecture is not to blame. Otherwise what nvcc says for that
// architecture, which is empty where the device code compiles.
std::optional<std::string> errors_for(const BuildRequest& request, const NvccLine& line,
                                      const std::string& architecture);

}  // namespace warpgrind
