#include "cpu/machine/collective.h"

#include <algorithm>

#include "cpu/machine/block.h"

namespace warpgrind::cpu {
namespace {

const Collective& collective_of(const Op* op) { return Collective::at(op->immediate); }

Slot mask_slot(const Op* op) { return op->details->slots.back(); }

OriginId origin_of_absent_lane(const Op* op, const Warp& warp) {
  return intern_origin({.cause = Origin::Cause::absent_lane, .site = warp.full_site(op->details->site)});
}

void order_memory(const Op* op, const Warp& warp, LaneMask mask) {
  BlockObserver* const observer = warp.block().observer();
  if (observer != nullptr && collective_of(op).orders_memory)
    observer->on_warp_barrier(warp.index(), mask & warp.launched());
}

// The lanes of a warp that wait at collectives, wherever they are.
class Meeting {
 public:
  explicit Meeting(Warp& warp) : warp_(warp) {
    for (const Group& group : warp.groups()) {
      if (group.state != Group::State::at_collective) continue;
      waiting_ |= group.lanes;
      warp.enter(*group.activation);
      for (const uint32_t lane : EachLane(group.lanes)) {
        lanes_[lane] = {group.op, group.activation, warp.input<uint32_t>(mask_slot(group.op))[lane]};
      }
    }
  }

  bool complete_all_ready() {
    LaneMask done = 0;
    for (LaneMask left = waiting_; left != 0;) {
      const uint32_t lane = first_lane(left);
      const LaneMask peers = peers_of(lane);
      left &= ~peers;
      const LaneMask named = lanes_[lane].mask & warp_.live();
      if ((named & ~peers) != 0) continue;
      if (const LaneMask left_out = peers & ~named)
        fail(left_out, {BadWarpMask::Problem::leaves_out_caller, lanes_[lane].mask, left_out});
      if (named != 0) execute(named);
      done |= peers;
    }
    resume(done);
    return done != 0;
  }

  bool force_first() {
    if (waiting_ == 0) return false;
    const uint32_t lane = first_lane(waiting_);
    const LaneMask peers = peers_of(lane);
    BadWarpMask fault{BadWarpMask::Problem::lane_never_arrives, lanes_[lane].mask,
                      lanes_[lane].mask & warp_.live() & ~peers};
    for (const Group& group : warp_.groups()) {
      if (has_lane(group.lanes, first_lane(fault.culprits)))
        fault.elsewhere = warp_.full_site(group.op->details->site, *group.activation);
    }
    fail(peers, fault);
    order_memory(lanes_[lane].op, warp_, peers);
    resume(peers);
    return true;
  }

 private:
  struct Waiter {
    const Op* op = nullptr;
    Activation* activation = nullptr;
    LaneMask mask = 0;
  };

  LaneMask peers_of(uint32_t lane) const {
    LaneMask peers = 0;
    for (const uint32_t other : EachLane(waiting_)) {
      const bool alike =
          lanes_[other].mask == lanes_[lane].mask && lanes_[other].op->immediate == lanes_[lane].op->immediate;
      peers |= alike ? lane_bit(other) : 0;
    }
    return peers;
  }

  const OpDetails& enter(uint32_t lane) {
    warp_.enter(*lanes_[lane].activation);
    return *lanes_[lane].op->details;
  }

  void fail(LaneMask lanes, const BadWarpMask& fault) {
    const Site* site = enter(first_lane(lanes)).site;
    warp_.block().launch().report({warp_.threads(site, lanes), fault});
    for (const uint32_t lane : EachLane(lanes)) {
      const OpDetails& details = enter(lane);
      for (size_t i = 0; i < details.result_count; ++i)
        warp_.write(details.operand(i), lane, {0, UnsetBits::whole(poison)});
    }
  }

  void execute(LaneMask lanes) {
    const Op* const op = lanes_[first_lane(lanes)].op;
    order_memory(op, warp_, lanes_[first_lane(lanes)].mask);
    if (collective_of(op).compute == nullptr) return;
    std::array<std::array<uint32_t, warp_size>, 5> values{};
    Exchange exchange{
        lanes, {values[0].data(), values[1].data(), values[2].data()}, {values[3].data(), values[4].data()}};
    unset_bits_ = {};
    for (const uint32_t lane : EachLane(lanes)) {
      const OpDetails& details = enter(lane);
      for (size_t i = 0; i + 1 < details.input_count; ++i) {
        const Datum input = warp_.read(details.operand(details.result_count + i), lane);
        values[i][lane] = static_cast<uint32_t>(input.value);
        unset_bits_[i == 0 ? 0 : 1][lane] |= input.unset;
      }
    }
    collective_of(op).compute(exchange);
    for (const uint32_t lane : EachLane(lanes)) {
      const OpDetails& details = enter(lane);
      for (size_t i = 0; i < details.result_count; ++i) {
        warp_.write(details.operand(i), lane, {values[3 + i][lane], unset_bits_of_result(exchange, lane, i)});
      }
    }
  }

  UnsetBits unset_bits_of_result(const Exchange& exchange, uint32_t lane, size_t result) const {
    const Op* const op = lanes_[lane].op;
    const Collective::Flow flow = collective_of(op).flow;
    if (flow == Collective::Flow::from_source) {
      if (unset_bits_[1][lane]) return UnsetBits::whole(unset_bits_[1][lane].origin);
      if (result != 0) return {};
      return has_lane(exchange.absent, lane) ? UnsetBits::whole(origin_of_absent_lane(op, warp_))
                                             : unset_bits_[0][exchange.source[lane]];
    }
    UnsetBits all;
    for (const uint32_t other : EachLane(exchange.lanes)) {
      for (const auto& unset : unset_bits_) {
        if (unset[other])
          all |= {flow == Collective::Flow::to_own_bit ? lane_bit(other) : all_lanes, unset[other].origin};
      }
    }
    return all ? UnsetBits{all.bits, computed_from(all.origin, op->details->site)} : all;
  }

  void resume(LaneMask lanes) {
    std::vector<Group>& groups = warp_.groups();
    for (size_t i = 0, count = groups.size(); i < count; ++i) {
      const LaneMask going = groups[i].lanes & lanes;
      groups[i].lanes &= ~going;
      if (going != 0) groups.push_back({groups[i].op + 1, groups[i].activation, going});
    }
    std::erase_if(groups, [](const Group& group) { return group.lanes == 0; });
  }

  Warp& warp_;
  LaneMask waiting_ = 0;
  std::array<Waiter, warp_size> lanes_;
  std::array<std::array<UnsetBits, warp_size>, 2> unset_bits_;  // Of the first input, and of the others together.
};

bool has_waiters(const Warp& warp) {
  return std::ranges::count(warp.groups(), Group::State::at_collective, &Group::state) != 0;
}

}  // namespace

const Op* run_collective(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const OpDetails& details = *op->details;
  const auto* masks = warp.input<uint32_t>(mask_slot(op));
  const LaneMask mask = masks[first_lane(warp.active)];
  bool simple = (mask & warp.live()) == warp.active && warp.undefined_inputs(op) == 0;
  if (mask_slot(op) >= 0) {
    for (const uint32_t lane : EachLane(warp.active)) simple &= masks[lane] == mask;
  }
  if (!simple || !warp.block().launch().options.fast_access) {
    warp.check_defined(op, mask_slot(op), UndefinedUse::Use::branch);
    return warp.park(op, Group::State::at_collective);
  }
  order_memory(op, warp, mask);
  if (collective_of(op).compute == nullptr) return op + 1;
  Exchange exchange;
  exchange.lanes = warp.active;
  for (size_t i = 0; i + 1 < details.input_count; ++i)
    exchange.inputs[i] = warp.input<uint32_t>(op->slots[details.result_count + i]);
  for (size_t i = 0; i < details.result_count; ++i) {
    exchange.results[i] = warp.result<uint32_t>(op->slots[i]);
    warp.define(op->slots[i], warp.active);
  }
  collective_of(op).compute(exchange);
  if (exchange.absent != 0)
    warp.set_unset_bits(details.operand(0), exchange.absent, UnsetBits::whole(origin_of_absent_lane(op, warp)));
  return op + 1;
}

bool complete_waiting_collectives(Warp& warp) { return has_waiters(warp) && Meeting(warp).complete_all_ready(); }

bool force_waiting_collective(Warp& warp) { return Meeting(warp).force_first(); }

}  // namespace warpgrind::cpu
