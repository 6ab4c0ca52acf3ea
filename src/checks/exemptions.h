// The idioms of device code that are wrong on paper and right on every GPU. `finding/gap.cpp` names and explains each.
// A compiler or a device only marks what it sees; whether that is let pass is decided here, and counted.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "finding/finding.h"
#include "memory/origin.h"
#include "model/launch.h"
#include "model/warp_access.h"

namespace warpgrind::checks {

struct Race;

// Why an access to global memory, or to shared memory, is judged more leniently than it is written.
std::optional<GapReason> exemption_for(const AccessSite& access, bool global);

// For a race that the user could not mend.
std::optional<GapReason> exemption_for(const Race& race, const Launch& launch);

// Thrust and CUB work on whole tiles, past the end of the data too, and discard what comes of that. Only a branch is
// excused: such a value is still reported where it decides an address, or reaches output or the host.
bool is_tile_padding(const Origin& origin, const Launch& launch);

// Gaps of one launch, which may arise millions of times. For one thread at a time.
class GapCounts {
 public:
  void add(GapReason reason, const Site* site, uint64_t count = 1) { counts_[{reason, site}] += count; }
  // Both leave the counts empty.
  void absorb(GapCounts& other);
  void hand_in(FindingSink& sink, const Launch& launch);

 private:
  std::map<std::pair<GapReason, const Site*>, uint64_t> counts_;
};

}  // namespace warpgrind::checks
