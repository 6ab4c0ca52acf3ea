#include "cpu/machine/copies.h"

#include "cpu/machine/block.h"
#include "cpu/machine/lane_access.h"

namespace warpgrind::cpu {

void complete_copies(Warp& warp, LaneMask lanes, uint32_t min_age) {
  std::erase_if(warp.pending_copies(), [&](const PendingCopy& copy) {
    if (!has_lane(lanes, copy.lane) || copy.age < min_age) return false;
    LaneAccess access(copy.op, warp, copy.lane, copy.address, &copy.words);
    for (uint32_t i = 0; i < copy.op->details->memory.value_count(); ++i) access.write(copy.lane, i, copy.words[i]);
    return true;
  });
}

void HandedCopies::clear() {
  if (!marks_.empty()) *this = {};
}

void HandedCopies::hand_to(Address barrier, Warp& warp, uint32_t lane) {
  std::erase_if(warp.pending_copies(), [&](const PendingCopy& copy) {
    if (copy.lane != lane) return false;
    const LaneAccess announced(copy.op, warp, copy.lane, copy.address, &copy.words);
    copies_.push_back(copy);
    return true;
  });
  marks_[barrier].handed = landed_ + copies_.size();
}

void HandedCopies::on_phase_complete(Address barrier) {
  if (const auto marks = marks_.find(barrier); marks != marks_.end()) marks->second.complete = marks->second.handed;
}

void HandedCopies::on_wait_passed(Address barrier, Warp& warp) {
  if (const auto marks = marks_.find(barrier); marks != marks_.end()) land_up_to(marks->second.complete, warp);
}

void HandedCopies::land_up_to(uint64_t count, Warp& warp) {
  for (; landed_ < count; ++landed_, copies_.pop_front()) {
    const PendingCopy& copy = copies_.front();
    const Target target = find_target(warp, copy.address);
    for (uint64_t i = 0; i < copy.op->details->memory.value_count(); ++i) {
      target.write(copy.address - target.base + (4 * i), 4, copy.lane, copy.words[i]);
    }
    warp.block().note_change();
  }
}

}  // namespace warpgrind::cpu
