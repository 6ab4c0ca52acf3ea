#include "cpu/machine/barriers.h"

#include <algorithm>

#include "cpu/machine/block.h"

namespace warpgrind::cpu {
namespace {

using Action = BarrierForm::Action;

uint32_t outcome(Action action, uint32_t true_votes, uint32_t votes) {
  if (action == Action::count_true) return true_votes;
  return (action == Action::all_true ? true_votes == votes : true_votes != 0) ? 1 : 0;
}

bool waits_at(const Group& group, uint32_t number) {
  return group.state == Group::State::at_barrier && group.barrier == number;
}

}  // namespace

void Barriers::reset() {
  for (const uint32_t number : EachLane(in_use_)) barriers_[number] = {};
  in_use_ = 0;
  passers_.clear();
}

void Barriers::note_passers(const Op* op, const Warp& warp) {
  const auto known = std::ranges::find(passers_, op, [](const auto& entry) { return entry.first; });
  if (known == passers_.end()) {
    passers_.emplace_back(op, warp.threads(op->details->site, warp.active));
  } else {
    known->second.count = std::min(known->second.count + lane_count(warp.active), block_.launch().launch.block.count());
  }
}

const Op* Barriers::arrive(const Op* op, Warp& warp) {
  const BarrierForm form = BarrierForm::of(op->immediate);
  const size_t first_input = op->details->result_count;
  const uint32_t leader = first_lane(warp.active);
  const uint32_t number = warp.input<uint32_t>(op->slots[first_input])[leader] % count;
  Barrier& barrier = barriers_[number];
  in_use_ |= 1U << number;
  barrier.threads += lane_count(warp.active);
  barrier.expected = warp.input<uint32_t>(op->slots[first_input + 1])[leader];
  for (const uint32_t lane : EachLane(first_input != 0 ? warp.active : 0)) {
    const Datum vote = warp.read(op->details->operand(first_input + BarrierForm::vote_input), lane);
    barrier.true_votes += vote.value != 0 ? 1 : 0;
    barrier.unset |= vote.unset;
  }
  if (barrier.expected == 0) {
    if (barrier.first_op == nullptr && form.aligned) barrier.first_op = op;
    barrier.at_different_ops |= form.aligned && barrier.first_op != op;
    if (form.counts_turns) {
      const auto* turns = warp.input<uint32_t>(op->slots[first_input + BarrierForm::turn_input]);
      const uint32_t turn = turns[leader];
      uint32_t differences = std::exchange(barrier.turn, turn).value_or(turn) ^ turn;
      if (warp.active == all_lanes) {
        for (uint32_t lane = 0; lane < warp_size; ++lane) differences |= turns[lane] ^ turn;
      } else {
        for (const uint32_t lane : EachLane(warp.active)) differences |= turns[lane] ^ turn;
      }
      barrier.in_different_turns |= differences != 0;
    }
    return warp.park(op, Group::State::at_barrier, number);
  }
  barrier.arrived[warp.index()] |= warp.active;
  if (BlockObserver* observer = block_.observer()) observer->on_arrive(number, warp.index(), warp.active);
  if (form.action == Action::arrive) {
    warp.park(op + 1, Group::State::ready);
  } else {
    warp.park(op, Group::State::at_barrier, number);
  }
  if (arrived_in_whole_warps(barrier) >= barrier.expected) release(number);
  return suspended;
}

// Hardware counts a warp, whatever its size, once all its threads that have not exited have arrived.
uint32_t Barriers::arrived_in_whole_warps(const Barrier& barrier) const {
  return warp_size * std::ranges::count_if(block_.warps(), [&](const Warp& warp) {
           const LaneMask arrived = barrier.arrived[warp.index()];
           return arrived != 0 && (warp.live() & ~arrived) == 0;
         });
}

bool Barriers::release_if_all_arrived() {
  for (const uint32_t number : EachLane(in_use_)) {
    const Barrier& barrier = barriers_[number];
    const bool whole_block = barrier.expected == 0 || barrier.expected == block_.warps().size() * warp_size;
    if ((whole_block && barrier.threads >= block_.live_threads()) ||
        (barrier.expected != 0 && arrived_in_whole_warps(barrier) >= barrier.expected)) {
      release(number);
      return true;
    }
  }
  return false;
}

void Barriers::release(uint32_t number) {
  Barrier& barrier = barriers_[number];
  BlockObserver* const observer = barrier.expected != 0 ? block_.observer() : nullptr;
  if (barrier.first_op != nullptr) check_meeting(barrier);
  if (barrier.expected == 0) block_.on_full_barrier();
  if (observer != nullptr) observer->on_phase_complete(number);
  for (Warp& warp : block_.warps()) {
    for (Group& group : warp.groups()) {
      if (!waits_at(group, number)) continue;
      const Op* op = group.op++;
      group.state = Group::State::ready;
      if (observer != nullptr) observer->on_pass(number, warp.index(), group.lanes);
      if (op->details->result_count == 0) continue;
      const UnsetBits unset =
          barrier.unset ? UnsetBits::whole(computed_from(barrier.unset.origin, op->details->site)) : UnsetBits{};
      const Datum result{outcome(BarrierForm::of(op->immediate).action, barrier.true_votes, barrier.threads), unset};
      warp.enter(*group.activation);
      for (const uint32_t lane : EachLane(group.lanes)) warp.write(op->details->operand(0), lane, result);
    }
  }
  barrier = {};
  in_use_ &= ~(1U << number);
}

// A GPU lets the threads pass together all the same, and so do we.
void Barriers::check_meeting(const Barrier& barrier) {
  using enum BarrierDivergence::Problem;
  const uint32_t id = BarrierForm::of(barrier.first_op->immediate).id;
  const auto passers = std::ranges::find_if(passers_, [&](const auto& entry) {
    return std::ranges::binary_search(entry.first->details->notes->barriers_behind, id);
  });
  const std::optional<Threads> passed = passers != passers_.end() ? std::optional(passers->second) : std::nullopt;
  passers_.clear();
  if (!barrier.at_different_ops && !barrier.in_different_turns && !passed) return;
  Deadlock everyone;
  block_.add_waiters(everyone);
  std::vector<Threads> places;
  for (const Deadlock::Waiters& waiters : everyone.waiters) places.push_back(waiters.threads);
  BarrierDivergence fault{barrier.at_different_ops ? different_barriers : different_turns,
                          {places.begin() + 1, places.end()}};
  if (passed && !barrier.at_different_ops) fault = {passed_by, {*passed}};
  block_.launch().report({places.front(), fault});
}

}  // namespace warpgrind::cpu
