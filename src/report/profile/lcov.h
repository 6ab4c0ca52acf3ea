#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace warpgrind {

// Keeps `all` sorted by file and line, with each line once.
void add_coverage(std::vector<CoveredLine>& all, const std::vector<CoveredLine>& more);
// The tracefile of geninfo(1).
std::string render_lcov(const Report& report);
// `device code: 40 of 44 lines and 9 of 12 branches ran`
std::string coverage_in_brief(const std::vector<CoveredLine>& lines);

}  // namespace warpgrind
