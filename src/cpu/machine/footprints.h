#pragma once

#include <unordered_map>
#include <vector>

#include "model/launch.h"
#include "model/warp_access.h"

namespace warpgrind::cpu {

// The bytes that one worker's blocks have touched.
class Footprints {
 public:
  // The set stays where it is until the footprints are merged or taken.
  ByteSet& bytes_for(Allocation& allocation, const AccessSite& access);
  bool has_polled_host_memory() const;
  void absorb(Footprints& other);
  // In the order of the allocations' addresses.
  std::vector<Footprint> take();

 private:
  std::unordered_map<Allocation*, Footprint> by_allocation_;
};

}  // namespace warpgrind::cpu
