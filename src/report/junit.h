#pragma once

#include <string>

#include "report/report.h"

namespace warpgrind {

// JUnit XML: a suite for each run, holding one case for the run's completion and one for each finding.
std::string render_junit(const Report& report);

}  // namespace warpgrind
