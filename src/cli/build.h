// Carrying out a checked build.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/host_flags.h"
#include "cli/nvcc_line.h"
#include "cli/nvcc_steps.h"
#include "finding/finding.h"

namespace warpgrind {

// As `checks_skipped` names them.
inline constexpr std::string_view source_checks_name = "source checks";

struct BuildRequest {
  std::string nvcc;
  NvccLine line;
  BuildMode mode;
  std::string scratch;  // An empty folder that outlives the report.
  bool checks_source = false;
};

struct Build {
  int status = 0;               // nvcc's.
  std::string compiler_output;  // Its warnings and errors.
  std::string standard_output;
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  std::vector<std::string> checks_skipped;
  // Every source and header that was read; nothing where that is not known, which keeps the build out of the cache.
  std::optional<Words> dependencies;
};

// Every nvcc command line of a checked build runs here.
Finished run_nvcc(const BuildRequest& request, const NvccStep& step);

// A build that fails has a `compile-error` or `unsupported` among its findings. Throws where the fault is not the
// program's.
Build build(const BuildRequest& request);

// The source checks alone. nvcc runs only where Clang finds an error, to say whether it is one.
Build lint(BuildRequest request);

// The prerequisites in a rule such as compilers write for make.
Words parse_dependencies(std::string_view rule);

}  // namespace warpgrind
