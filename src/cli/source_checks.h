// The source checks, which run in a process of their own while nvcc compiles.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/nvcc_line.h"
#include "finding/finding.h"
#include "source/outline.h"

namespace warpgrind {

struct SourceResults {
  std::vector<Finding> findings;
  source::Outline outline;
  Words partly_skipped;  // Where Clang could not parse a source.
  std::string failure;   // Why they did not run at all.
};

// So that it can be reported from another folder.
Finding with_absolute_paths(Finding finding);
// A host compiler's command, reduced to the sources that use CUDA. It has no inputs where none does.
NvccLine host_line_to_check(const Words& command);

class SourceChecks {
 public:
  // Starts them. `folder` is private and outlives this object.
  SourceChecks(const std::string& nvcc, const NvccLine& line, std::string folder);
  SourceChecks(const SourceChecks&) = delete;
  SourceChecks& operator=(const SourceChecks&) = delete;
  ~SourceChecks();

  // Throws where we are asked to stop meanwhile.
  SourceResults finish();

 private:
  std::string folder_;
  std::optional<Child> child_;
  WallClock::duration patience_{};
  std::string failure_;
};

}  // namespace warpgrind
