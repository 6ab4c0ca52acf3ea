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
  // Where the results of the source checks go: to the caller alone, or also into the objects, for a later run to
  // report.
  enum class SourceResultsGo : uint8_t { to_caller, into_objects };
  SourceResultsGo source_results_go = SourceResultsGo::to_caller;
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

// The source checks for a line that is not nvcc's. What Clang refuses is passed over.
Build check_host_sources(const BuildRequest& request);

// A build's findings, notes and skipped checks, as records.
std::string encode_remarks(const Build& result);
Build take_remarks(std::string_view& records);
// The compiler options that make each object carry these; see checked_build.h.in. None where there is nothing to say.
Words carrying_options(const Build& result, const std::string& scratch);

}  // namespace warpgrind
