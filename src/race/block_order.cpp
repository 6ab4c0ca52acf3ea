#include "race/block_order.h"

#include <algorithm>
#include <utility>

namespace warpgrind::race {

void BlockOrder::Knowledge::join(const Knowledge& other) {
  acquired.join(other.acquired);
  counted.join(other.counted);
  for (size_t scope = 0; scope < 2; ++scope) {
    observed[scope].join(other.observed[scope]);
    released[scope].join(other.released[scope]);
  }
}

BlockOrder::BlockOrder(uint32_t threads, Releases& device_releases, std::function<void()> before_learning)
    : thread_count_(threads), device_releases_(device_releases), before_learning_(std::move(before_learning)) {}

void BlockOrder::begin(uint32_t block) {
  block_ = block;
  now_ = barrier_ = barrier_in_common_ = 0;
  warp_barriers_ = {};
  if (!std::exchange(has_fine_order_, false)) return;
  forget_threads();
  common_ = {};
  block_releases_ = {};
  locks_.clear();
  phases_.clear();
}

void BlockOrder::forget_threads() {
  if (!by_thread_.empty()) by_thread_.clear();
  lane_stamps_.clear();
}

const BlockOrder::Knowledge& BlockOrder::known_by(uint32_t warp, uint32_t lane) const {
  static const Knowledge nothing;
  const auto entry = by_thread_.find(warp * warp_size + lane);
  return entry == by_thread_.end() ? nothing : entry->second;
}

BlockOrder::Knowledge& BlockOrder::knowledge_of(uint32_t warp, uint32_t lane) {
  has_fine_order_ = true;
  return by_thread_[warp * warp_size + lane];
}

Order BlockOrder::fine_order(const Actor& earlier, Timestamp stamp, uint32_t warp, uint32_t lane,
                             bool is_strong) const {
  if (earlier.block == block_ && earlier.warp == warp && warp < lane_stamps_.size() && lane_stamps_[warp] &&
      stamp < (*lane_stamps_[warp])[lane][earlier.lane]) {
    return Order::ordered;
  }
  const auto knows = [&](const ThreadClock& clock) {
    return clock.knows(earlier.block, earlier.warp, earlier.lane, stamp);
  };
  if (!locks_.empty() && locks_.disagree(earlier, stamp, {block_, warp, lane})) return Order::half_fenced_lock;
  if (knows(common_.acquired)) return Order::ordered;
  const Knowledge& own = known_by(warp, lane);
  if (knows(own.acquired)) return Order::ordered;
  if (is_strong && (std::ranges::any_of(own.observed, knows) || std::ranges::any_of(common_.observed, knows)))
    return Order::ordered;
  return knows(common_.counted) || knows(own.counted) ? Order::unfenced : Order::none;
}

void BlockOrder::on_block_barrier() {
  barrier_ = ++now_;
  if (!has_fine_order_) return;
  for (const auto& [thread, knowledge] : by_thread_) common_.join(knowledge);
  forget_threads();
}

void BlockOrder::on_warp_barrier(uint32_t warp, LaneMask lanes) {
  ++now_;
  if (!by_thread_.empty()) join_lanes(warp, lanes);
  if (lanes == lowest_lanes(std::min(warp_size, thread_count_ - warp * warp_size))) {
    warp_barriers_[warp] = now_;
    return;
  }
  before_learning_();
  has_fine_order_ = true;
  if (warp >= lane_stamps_.size()) lane_stamps_.resize(warp + 1);
  if (!lane_stamps_[warp]) lane_stamps_[warp] = std::make_unique<std::array<LaneTimestamps, warp_size>>();
  LaneTimestamps pooled{};
  for (const uint32_t lane : EachLane(lanes)) {
    std::ranges::transform(pooled, (*lane_stamps_[warp])[lane], pooled.begin(),
                           [](Timestamp a, Timestamp b) { return std::max(a, b); });
    pooled[lane] = now_;
  }
  for (const uint32_t lane : EachLane(lanes)) (*lane_stamps_[warp])[lane] = pooled;
}

void BlockOrder::join_lanes(uint32_t warp, LaneMask lanes) {
  Knowledge pooled;
  bool any = false;
  for (const uint32_t lane : EachLane(lanes)) {
    any |= by_thread_.contains(warp * warp_size + lane);
    pooled.join(known_by(warp, lane));
  }
  if (any) before_learning_();
  for (const uint32_t lane : EachLane(any ? lanes : 0)) knowledge_of(warp, lane) = pooled;
}

void BlockOrder::learn(uint32_t warp, uint32_t lane, const ThreadClock& clock) {
  ThreadClock acquired = known_by(warp, lane).acquired;
  if (!acquired.join(clock)) return;
  before_learning_();
  knowledge_of(warp, lane).acquired = std::move(acquired);
}

// All that is before these lanes, with their own accesses up to the last advance of `now_`.
ThreadClock BlockOrder::snapshot(uint32_t warp, LaneMask lanes) {
  has_fine_order_ = true;
  if (std::exchange(barrier_in_common_, barrier_) != barrier_)
    common_.acquired.join(ThreadClock::of_block(block_, barrier_));
  ThreadClock clock = common_.acquired;
  LaneTimestamps stamps;
  stamps.fill(warp_barriers_[warp]);
  for (const uint32_t lane : EachLane(lanes)) {
    clock.join(known_by(warp, lane).acquired);
    stamps[lane] = now_;
    if (warp >= lane_stamps_.size() || !lane_stamps_[warp]) continue;
    std::ranges::transform(stamps, (*lane_stamps_[warp])[lane], stamps.begin(),
                           [](Timestamp a, Timestamp b) { return std::max(a, b); });
  }
  clock.join(ThreadClock::of_warp(block_, warp, stamps));
  return clock;
}

void BlockOrder::on_fence(uint32_t warp, LaneMask lanes, Scope scope) {
  const size_t scopes = scope == Scope::block ? 1 : 2;
  ++now_;
  if (!locks_.empty()) {
    before_learning_();
    locks_.on_fence(warp, lanes, scope, now_);
  }
  for (const uint32_t lane : EachLane(lanes)) {
    for (size_t i = 0; i < scopes; ++i) {
      learn(warp, lane, common_.observed[i]);
      learn(warp, lane, ThreadClock(known_by(warp, lane).observed[i]));
    }
    std::fill_n(knowledge_of(warp, lane).released.begin(), scopes, snapshot(warp, lane_bit(lane)));
  }
}

void BlockOrder::on_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) {
  ++now_;
  phases_[barrier].arriving.join(snapshot(warp, lanes));
}

void BlockOrder::on_phase_complete(uint64_t barrier) {
  Phases& phases = phases_[barrier];
  phases.completed = std::exchange(phases.arriving, {});
}

void BlockOrder::on_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) {
  const auto phases = phases_.find(barrier);
  if (phases == phases_.end()) return;
  for (const uint32_t lane : EachLane(lanes)) learn(warp, lane, phases->second.completed);
}

void BlockOrder::observe(const AccessSite& site, Address address, uint32_t warp, uint32_t lane, bool device_wide) {
  for (size_t scope = 0; scope < (device_wide ? 2 : 1); ++scope) {
    const auto& releases = (scope == 0 ? block_releases_ : device_releases_).clocks;
    const auto released = releases.find(address);
    if (released == releases.end()) continue;
    if (site.acquires) learn(warp, lane, released->second);
    Knowledge& own = knowledge_of(warp, lane);
    if (ThreadClock observed = own.observed[scope]; observed.join(released->second)) {
      before_learning_();
      own.observed[scope] = std::move(observed);
    }
    if (site.purpose == AccessSite::Purpose::ticket) own.counted.join(released->second);
  }
}

// A read-modify-write carries on what was released before it; a store starts anew.
void BlockOrder::publish(const AccessSite& site, Address address, uint32_t warp, uint32_t lane, bool device_wide) {
  for (size_t scope = 0; scope < (device_wide ? 2 : 1); ++scope) {
    auto& releases = (scope == 0 ? block_releases_ : device_releases_).clocks;
    if (site.action == AccessSite::Action::write) releases.erase(address);
    ThreadClock clock = site.releases ? snapshot(warp, lane_bit(lane)) : known_by(warp, lane).released[scope];
    clock.join(common_.released[scope]);
    if (!clock.empty()) releases[address].join(clock);
  }
}

void BlockOrder::on_strong_access(const WarpAccess& access, Address base, bool global) {
  const AccessSite& site = *access.site;
  const bool device_wide = global && site.scope != Scope::block;
  if (site.releases) ++now_;
  const bool finds_nothing = block_releases_.clocks.empty() && (!device_wide || device_releases_.clocks.empty());
  if (finds_nothing && !site.releases && !has_fine_order_) return;
  for (const uint32_t lane : EachLane(access.lanes)) {
    const Address address = base + access.offset_of(lane);
    if (site.action != AccessSite::Action::write) observe(site, address, access.warp, lane, device_wide);
    if (site.writes()) publish(site, address, access.warp, lane, device_wide);
  }
}

void BlockOrder::on_lock_access(const WarpAccess& access, Address base, bool global) {
  LockHistories& histories = (global ? device_releases_ : block_releases_).locks;
  before_learning_();
  has_fine_order_ = true;
  ++now_;
  for (const uint32_t lane : EachLane(access.lanes)) {
    const Actor actor{block_, access.warp, lane};
    const Address lock = base + access.offset_of(lane);
    if (access.site->unlocks) {
      locks_.on_unlock(actor, lock, now_, histories);
      continue;
    }
    ThreadClock known = known_by(access.warp, lane).acquired;
    known.join(common_.acquired);
    locks_.on_attempt(actor, lock, now_, histories, std::move(known));
  }
}

void BlockOrder::on_observation(const WarpAccess& access, Address base) {
  observations_.resize(size_t{1} << observation_bits);
  for (const uint32_t lane : EachLane(access.lanes)) {
    const Address address = base + access.offset_of(lane);
    Observation& last = observations_[place_of(address)];
    if (last.address != address || last.block != block_ || last.warp != access.warp)
      last = {address, block_, access.warp};
    last.lanes |= lane_bit(lane);
    last.stamp = now_;
  }
}

bool BlockOrder::has_observed(Address address, uint32_t warp, uint32_t lane) const {
  if (observations_.empty()) return false;
  const Observation& last = observations_[place_of(address)];
  if (last.address != address || last.block != block_) return false;
  return last.stamp < barrier_ ||
         (last.warp == warp && (has_lane(last.lanes, lane) || last.stamp < warp_barriers_[warp]));
}

}  // namespace warpgrind::race
