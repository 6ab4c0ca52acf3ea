// Joins what the source checks suspected to what then happened in the run.
#pragma once

#include <vector>

#include "finding/finding.h"

namespace warpgrind::source {

// Without the places that serve only to join findings.
std::vector<Finding> as_shown(std::vector<Finding> from_source);

// These take a finding of the run, with its lines resolved.
bool repeats_any(const Finding& finding, const std::vector<Finding>& from_source);
// Adds a note and a help for each suspicious size that explains it.
void name_wrong_sizes(Finding& finding, const std::vector<Finding>& from_source);

}  // namespace warpgrind::source
