#pragma once

#include <unordered_map>
#include <vector>

#include "cpu/machine/touches.h"
#include "model/launch.h"
#include "model/warp_access.h"

namespace warpgrind::cpu {

// The bytes that one worker's blocks have touched.
class Footprints {
 public:
  // It stays where it is until the footprints are merged or taken.
  Touches& touches_for(Allocation& allocation, const AccessSite& access);
  bool has_polled_host_memory() const;
  void absorb(Footprints& other);
  // In the order of the allocations' addresses.
  std::vector<Footprint> take();

 private:
  void flush();

  std::unordered_map<Allocation*, Footprint> by_allocation_;
  std::unordered_map<const Footprint::Use*, Touches> touches_;
};

}  // namespace warpgrind::cpu
