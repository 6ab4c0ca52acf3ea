// Joins what the source checks suspected to what then happened in the run.
#pragma once

#include <string_view>
#include <vector>

#include "finding/finding.h"

namespace warpgrind::source {

// The related places of a `suspicious-size` finding are told apart by these messages.
inline constexpr std::string_view same_mistake_message = "the same mistake";
inline constexpr std::string_view allocated_message = "the buffer is allocated here";
// Opens the message of a `suspicious-size` finding on a launch.
inline constexpr std::string_view shared_size_subject = "the launch's shared memory";

// `findings` holds those of the run, with their lines resolved. Adds the source findings to them, and names a
// suspicious size in each finding that it explains. A constant index that the run reported too is left out.
void merge_source_findings(std::vector<Finding>& findings, std::vector<Finding> from_source);

}  // namespace warpgrind::source
