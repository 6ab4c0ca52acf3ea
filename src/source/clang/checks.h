// The checks on the AST, one to a file.
#pragma once

#include <vector>

#include "finding/finding.h"
#include "source/clang/program.h"
#include "source/outline.h"

namespace warpgrind::source {

std::vector<Finding> suspicious_sizes(const Program& program);
// `warned` holds the places of Clang's own `-Warray-bounds` warnings.
std::vector<Finding> constant_overruns(const Program& program, const std::vector<Frame>& warned);
std::vector<Finding> shared_overlaps(const Program& program);
Outline outline_of(const Program& program);

}  // namespace warpgrind::source
