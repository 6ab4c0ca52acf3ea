// The idioms of device code that are wrong on paper and right on every GPU. `finding/gap.cpp` names and explains each.
// A compiler or a device only marks what it sees; whether that is let pass is decided here, and counted.
#pragma once

#include <optional>

#include "finding/finding.h"
#include "memory/origin.h"
#include "model/gap_counts.h"
#include "model/launch.h"
#include "model/warp_access.h"
#include "race/races.h"

namespace warpgrind::checks {

// Why an access to global memory, or to shared memory, is judged more leniently than it is written.
std::optional<GapReason> exemption_for(const AccessSite& access, bool global);

// For a race that the user could not mend.
std::optional<GapReason> exemption_for(const race::Race& race, const Launch& launch);

// Thrust and CUB work on whole tiles, past the end of the data too, and discard what comes of that. Only a branch is
// excused: such a value is still reported where it decides an address, or reaches output or the host.
bool is_tile_padding(const Origin& origin, const Launch& launch);

// Notes each gap at its line, and empties `gaps`.
void hand_in(GapCounts& gaps, FindingSink& sink, const Launch& launch);

}  // namespace warpgrind::checks
