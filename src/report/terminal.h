// Findings as people read them, laid out in the manner of rustc's diagnostics.
#pragma once

#include <string>

#include "report/report.h"

namespace warpgrind {

struct TerminalStyle {
  bool colour = false;
  bool quiet = false;      // Leave out the summary and its notes, unless the job could not be done.
  size_t print_limit = 0;  // How many findings to show; 0 for all.
  bool like_gcc = false;
  bool sanitizer_log = false;  // Head each finding with a line that readers of compute-sanitizer's log count.
};

std::string render_entry(const Entry& entry, bool colour = false);
std::string render_terminal(const Report& report, const TerminalStyle& style);

}  // namespace warpgrind
