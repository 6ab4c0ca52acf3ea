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

// Without the places that serve only to join findings.
std::vector<Finding> as_shown(std::vector<Finding> from_source);

// These take a finding of the run, with its lines resolved.
bool repeats_any(const Finding& finding, const std::vector<Finding>& from_source);
// Adds a note and a help for each suspicious size that explains it.
void name_wrong_sizes(Finding& finding, const std::vector<Finding>& from_source);

}  // namespace warpgrind::source
