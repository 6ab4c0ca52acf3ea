// What one warp's request costs, as Nsight Compute counts it. tests/profile/recorded.txt holds an H100's counts.
#pragma once

#include <cstdint>

#include "memory/allocation.h"
#include "model/lanes.h"

namespace warpgrind::profile {

struct Request {
  const Address* addresses = nullptr;  // By lane, each a multiple of `width`.
  LaneMask lanes = 0;
  uint32_t width = 0;
};

struct Cost {
  uint32_t units = 0;
  uint32_t fewest = 0;  // With the same lanes, and the same amount of data in the best places.
};

Cost sectors_of(const Request& request);
// Only loads may serve two lanes that want the same wide value as one.
Cost wavefronts_of(const Request& request, bool may_pair_lanes);
uint32_t distinct_addresses(const Request& request);

}  // namespace warpgrind::profile
