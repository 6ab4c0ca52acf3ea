#pragma once

#include <list>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "cpu/machine/touches.h"
#include "model/launch.h"
#include "model/warp_access.h"

namespace warpgrind::cpu {

// Those of one launch. Safe to use from any worker.
class SharedBitmaps {
 public:
  using Sort = Footprint::Use Footprint::*;

  SharedBitmap& of(const Allocation& allocation, Sort sort);
  void add_to(Footprint& footprint);

 private:
  std::mutex mutex_;
  std::map<const Allocation*, std::list<std::pair<Sort, SharedBitmap>>> by_allocation_;
};

// The bytes that one worker's blocks have touched.
class Footprints {
 public:
  // It stays where it is until the footprints are merged or taken.
  Touches& touches_for(Allocation& allocation, const AccessSite& access, SharedBitmaps& shared);
  // Needed before they are merged or taken.
  void flush();
  bool has_polled_host_memory() const;
  bool has_strong_reads() const;
  void absorb(Footprints& other);
  // In the order of the allocations' addresses.
  std::vector<Footprint> take(SharedBitmaps& shared);

 private:
  std::unordered_map<Allocation*, Footprint> by_allocation_;
  std::unordered_map<const Footprint::Use*, Touches> touches_;
};

}  // namespace warpgrind::cpu
