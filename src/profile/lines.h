#pragma once

#include <map>
#include <vector>

#include "profile/collector.h"

namespace warpgrind::profile {

// Library code counts for the user's line that called it, and for its own where there is none.
std::vector<LineProfile> lines_of(const std::map<PlacedTally, TallyCounts>& tallies);

}  // namespace warpgrind::profile
