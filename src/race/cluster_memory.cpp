#include "race/cluster_memory.h"

#include <algorithm>

namespace warpgrind::race {

void ClusterMemory::begin_block(uint32_t rank, uint32_t block, std::span<const MemoryObject* const> objects) {
  members_.resize(std::max<size_t>(members_.size(), rank + 1));
  Member& member = members_[rank];
  member.block = block;
  member.has_exited = false;
  member.objects.resize(objects.size());
  for (size_t i = 0; i < objects.size(); ++i) {
    member.objects[i].region.object = objects[i];
    ++member.objects[i].region.generation;
  }
}

const Region& ClusterMemory::region(uint32_t rank, uint32_t object) {
  auto& [region, shadow, values] = members_[rank].objects[object];
  if (region.lines == nullptr) {
    region.lines = (shadow = Pages(Region::shadow_bytes(region.object->size))).data<Line>();
    region.own_values = (values = Pages(region.object->size)).data();
  }
  return region;
}

void ClusterMemory::note_visit(const WarpAccess& access, uint32_t rank, uint32_t object, const BlockOrder& visitor,
                               Races& races) {
  Member& member = members_[rank];
  const uint32_t lane = first_lane(access.lanes);
  const Race::Side side{access.site, visitor.launch().block_of(visitor.block()), (access.warp * warp_size) + lane};
  Race race{side,        side, member.objects[object].region.object, access.offset_of(lane), Race::Sort::after_exit,
            member.block};
  if (side.block != member.block && !visitor.has_heard_of({member.block}, 0)) {
    race.sort = Race::Sort::before_start;
    races.add(race);
  } else if (member.has_exited) {
    races.add(race);
  } else {
    member.visits[{access.site->id, visitor.block(), access.warp, access.lanes}] = {visitor.now(), race};
  }
}

void ClusterMemory::end_block(uint32_t rank, const BlockOrder& order, Races& races) {
  members_[rank].has_exited = true;
  for (const auto& [key, visit] : std::exchange(members_[rank].visits, {})) {
    const auto [access, actor, warp, lanes] = key;
    bool has_heard = true;
    for (const uint32_t lane : EachLane(lanes)) has_heard &= order.has_heard_of({actor, warp, lane}, visit.stamp);
    if (!has_heard) races.add(visit.race);
  }
}

}  // namespace warpgrind::race
