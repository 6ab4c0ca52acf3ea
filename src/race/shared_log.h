// Shared memory is private to its block, so its accesses can be noted now and judged later. Between two barriers most
// objects are only read, or each element is used by one thread; a quick look at the log shows that, and only the
// accesses to the remaining objects go through the exact check.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "race/quick_look.h"
#include "race/shadow.h"

namespace warpgrind::race {

class SharedLog {
 public:
  explicit SharedLog(const BlockContext& context);

  void use_objects(std::span<const MemoryObject* const> objects);
  void add(const WarpAccess& access, uint32_t object) {
    if (count_ == capacity_) make_room();
    const AccessSite& site = *access.site;
    objects_[object].uses |= uses_[site.id];
    entries_[count_++] = {&site,
                          access.lanes,
                          {order_.now(), order_.warp_barrier(access.warp)},
                          payload_used_,
                          access.half_bases[0],
                          access.stride,
                          access.half_bases[1],
                          static_cast<uint16_t>(object),
                          static_cast<uint8_t>(access.warp),
                          access.scattered != nullptr};
    if (access.scattered != nullptr || site.action == AccessSite::Action::write) keep_payload(access);
  }
  // Checks all that is in the log exactly. Needed before the block's order changes in a way that stamps do not record.
  void settle();
  // Settles a log that may hold a race, for a block that gives way and may never come to a barrier.
  void look_ahead();
  // At a block barrier or the block's end, before the order learns of it.
  void close_epoch();

 private:
  struct Entry {
    const AccessSite* site;
    LaneMask lanes;
    AccessTime time;
    uint32_t payload;  // Where in `payload_` its offsets are, if they are scattered, and then what it stores.
    // Apart, so that the origins are not copied by one load, which would stall on the two stores just before it.
    uint32_t low_base;
    uint32_t stride;
    uint32_t high_base;
    uint16_t object;
    uint8_t warp;
    bool scattered;
  };

  struct Object {
    uint32_t uses = 0;   // In this epoch; see `use_of`.
    bool exact = false;  // Its shadow holds accesses of this epoch, or is about to.
    bool needs_look = false;
    QuickLook look;
    Region region;
    Pages shadow;
    Pages values;
  };

  void make_room();
  void keep_payload(const WarpAccess& access);
  WarpAccess restore(const Entry& entry) const;
  void find_suspects();
  void check_exactly();

  const BlockOrder& order_;
  ShadowChecker checker_;
  std::vector<uint16_t> uses_;  // By access.
  std::vector<Object> objects_;
  std::vector<Entry> entries_;
  uint32_t count_ = 0;
  uint32_t capacity_ = 0;
  uint32_t count_at_pause_ = 0;
  uint32_t count_at_look_ = 0;
  std::vector<uint32_t> payload_;
  uint32_t payload_used_ = 0;
  uint32_t generation_ = 1;
  bool settled_ = false;
};

}  // namespace warpgrind::race
