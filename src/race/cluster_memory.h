// The shared memory of a cluster, where agents or other blocks reach it. No barrier of its own block ends their
// accesses, so its shadow lasts as long as the cluster, as that of global memory does.
//
// Those accesses must also lie within the life of the block. One is after the start if its own block has heard
// anything of that block, and before the exit if that block has heard of it by then.
#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "race/shadow.h"

namespace warpgrind::race {

class ClusterMemory {
 public:
  // `objects` is the same for all.
  void begin_block(uint32_t rank, uint32_t block, std::span<const MemoryObject* const> objects);
  void end_block(uint32_t rank, const BlockOrder& order, Races& races);

  const Region& region(uint32_t rank, uint32_t object);
  // For an access by an agent or another block.
  void note_visit(const WarpAccess& access, uint32_t rank, uint32_t object, const BlockOrder& visitor, Races& races);

 private:
  struct Object {
    Region region;
    Pages shadow;
    Pages values;
  };
  struct Visit {
    Timestamp stamp = 0;
    Race race;
  };
  struct Member {
    uint32_t block = 0;
    bool has_exited = false;
    std::vector<Object> objects;
    // The last one by access, actor, warp and lanes.
    std::map<std::tuple<uint32_t, uint32_t, uint32_t, LaneMask>, Visit> visits;
  };

  std::vector<Member> members_;
};

}  // namespace warpgrind::race
