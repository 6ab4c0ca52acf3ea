#include "race/locks.h"

namespace warpgrind::race {
namespace {

uint32_t thread_of(uint32_t warp, uint32_t lane) { return (warp * warp_size) + lane; }

ThreadClock own_time(const Actor& actor, Timestamp stamp) {
  LaneTimestamps stamps{};
  stamps[actor.lane] = stamp;
  return ThreadClock::of_warp(actor.block, actor.warp, stamps);
}

}  // namespace

void HeldLocks::on_attempt(const Actor& actor, Address lock, Timestamp now, const LockHistories& histories,
                           ThreadClock known) {
  const auto history = histories.find(lock);
  by_thread_[thread_of(actor.warp, actor.lane)] = {lock, now, std::move(known),
                                                   history != histories.end() ? history->second : LockHistory()};
}

void HeldLocks::on_access(uint32_t warp, LaneMask lanes) {
  for (const uint32_t lane : EachLane(lanes)) {
    const auto held = by_thread_.find(thread_of(warp, lane));
    for (size_t scope = 0; held != by_thread_.end() && scope < 2; ++scope)
      held->second.accessed_before_fence[scope] |= !held->second.first_fence[scope];
  }
}

void HeldLocks::on_fence(uint32_t warp, LaneMask lanes, Scope scope, Timestamp now) {
  for (const uint32_t lane : EachLane(lanes)) {
    const auto held = by_thread_.find(thread_of(warp, lane));
    for (size_t i = 0; held != by_thread_.end() && i < (scope == Scope::block ? 1 : 2); ++i)
      held->second.first_fence[i] = held->second.first_fence[i].value_or(now);
  }
}

void HeldLocks::on_unlock(const Actor& actor, Address lock, Timestamp now, LockHistories& histories) {
  const auto entry = by_thread_.find(thread_of(actor.warp, actor.lane));
  if (entry == by_thread_.end() || entry->second.lock != lock) return;
  const Held& held = entry->second;
  LockHistory& history = histories[lock];
  for (size_t scope = 0; scope < 2; ++scope) {
    const bool is_unfenced = held.accessed_before_fence[scope];
    const Timestamp fence = held.first_fence[scope].value_or(now);
    LockHistory::Stretches& stretches = (is_unfenced ? history.unfenced : history.fenced)[scope];
    stretches.begin.join(own_time(actor, is_unfenced ? held.taken : fence));
    stretches.end.join(own_time(actor, is_unfenced ? fence : now));
  }
  by_thread_.erase(entry);
}

bool HeldLocks::disagree(const Actor& earlier, Timestamp stamp, const Actor& later) const {
  const auto entry = by_thread_.find(thread_of(later.warp, later.lane));
  if (entry == by_thread_.end()) return false;
  const Held& held = entry->second;
  const size_t scope = earlier.block == later.block ? 0 : 1;
  const bool has_fenced = held.first_fence[scope].has_value();
  if (has_fenced && held.accessed_before_fence[scope]) return false;
  const LockHistory::Stretches& others = (has_fenced ? held.history.unfenced : held.history.fenced)[scope];
  const auto knows = [&](const ThreadClock& clock) {
    return clock.knows(earlier.block, earlier.warp, earlier.lane, stamp);
  };
  return knows(others.end) && !knows(others.begin) && !knows(held.known);
}

}  // namespace warpgrind::race
