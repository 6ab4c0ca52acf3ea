#include "cpu/machine/mbarriers.h"

#include <bit>

#include "cpu/machine/block.h"

namespace warpgrind::cpu {

Deadlock::Mbarrier Mbarriers::describe(Address address, const SharedObject& object) const {
  const auto state = std::bit_cast<MbarrierState>(load_bytes(object.data.data() + (address - object.object.base), 8));
  const auto known = histories_.find(address);
  Deadlock::Mbarrier described = known != histories_.end() ? known->second : Deadlock::Mbarrier();
  described.expected_arrivals = state.expected;
  described.missing_arrivals = state.pending;
  described.parity = state.phase != 0;
  return described;
}

Mbarrier::Mbarrier(Warp& warp, const Target& target, Address address, const Site* site)
    : warp_(warp),
      target_(target),
      owner_(warp.block().owner_of(target.shared_index)),
      offset_(address - target.base),
      own_address_(target.object->base + offset_),
      site_(site),
      old_(target.read(warp, site, offset_, sizeof state_, 0)),
      state_(std::bit_cast<MbarrierState>(old_.value)) {}

Mbarrier::~Mbarrier() {
  const auto bits = std::bit_cast<uint64_t>(state_);
  if (bits != old_.value) target_.write(offset_, sizeof state_, 0, {bits, unset()});
}

uint64_t Mbarrier::name() const {
  return (cluster_barrier * (owner_.rank() + 2)) + static_cast<uint32_t>(own_address_);
}

void Mbarrier::complete_phase_if_due() {
  warp_.block().note_change();
  if (state_.pending != 0 || state_.bytes != 0) return;
  state_.pending = state_.expected;
  state_.phase ^= 1;
  Deadlock::Mbarrier& history = owner_.mbarriers().history_of(own_address_);
  history.arrived_bytes != 0 ? void(owner_.mbarriers().unseen().insert(own_address_))
                             : void(owner_.mbarriers().unseen().erase(own_address_));
  history = {.completed_phases = history.completed_phases + 1};
  if (BlockObserver* observer = warp_.block().observer()) observer->on_phase_complete(name());
  owner_.handed_copies().on_phase_complete(own_address_);
}

uint64_t Mbarrier::arrive(uint32_t lane, uint32_t count, bool is_relaxed) {
  const auto token = std::bit_cast<uint64_t>(state_);
  if (BlockObserver* observer = warp_.block().observer()) {
    is_relaxed ? observer->on_relaxed_arrive(name(), warp_.index(), lane_bit(lane))
               : observer->on_arrive(name(), warp_.index(), lane_bit(lane));
  }
  state_.pending -= count;
  complete_phase_if_due();
  return token;
}

void Mbarrier::expect_bytes(uint32_t count) {
  Deadlock::Mbarrier& history = owner_.mbarriers().history_of(own_address_);
  history.expected_bytes += count;
  history.expected_at = warp_.full_site(site_);
  state_.bytes += count;
  complete_phase_if_due();
}

void Mbarrier::complete_bytes(uint32_t count) {
  owner_.mbarriers().history_of(own_address_).arrived_bytes += count;
  state_.bytes -= count;
  complete_phase_if_due();
}

void Mbarrier::take_copies(uint32_t lane) { owner_.handed_copies().hand_to(own_address_, warp_, lane); }

bool Mbarrier::has_passed(LaneMask lanes, bool phase, bool is_relaxed) {
  if ((state_.phase != 0) == phase) {
    if (&owner_ == &warp_.block()) warp_.note_failed_wait(own_address_);
    return false;
  }
  // A copy takes time on a GPU, so the first test fails here too. That shows a wait that is not repeated.
  if (owner_.mbarriers().unseen().erase(own_address_) != 0) {
    warp_.block().note_change();
    return false;
  }
  owner_.handed_copies().on_wait_passed(own_address_, warp_);
  if (BlockObserver* observer = warp_.block().observer())
    is_relaxed ? observer->on_relaxed_pass(name(), warp_.index(), lanes)
               : observer->on_pass(name(), warp_.index(), lanes);
  return true;
}

}  // namespace warpgrind::cpu
