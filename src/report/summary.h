// The words that close a report.
#pragma once

#include <string>

#include "report/report.h"

namespace warpgrind {

// "no errors found", "found 2 errors and 1 warning".
std::string verdict_of(const Report& report);
// Continues the verdict: what was run, what was checked and what was not.
std::string circumstances_of(const Report& report);
// The program's exit status, or a dash where it never ran.
std::string exit_text(const Run& run);
// For a merged report: each run with its findings by kind, then each kind with the runs that have it.
std::string run_table(const Report& report);

}  // namespace warpgrind
