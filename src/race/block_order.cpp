#include "race/block_order.h"

#include <algorithm>
#include <utility>

namespace warpgrind::race {

void BlockOrder::Knowledge::join(const Knowledge& other) {
  acquired.join(other.acquired);
  counted.join(other.counted);
  for (size_t scope = 0; scope < scope_count; ++scope) {
    observed[scope].join(other.observed[scope]);
    released[scope].join(other.released[scope]);
  }
}

BlockOrder::BlockOrder(LaunchOrder& launch, std::function<void()> before_learning)
    : launch_(launch), before_learning_(std::move(before_learning)) {}

void BlockOrder::take_seat(const Seat& seat, std::shared_ptr<ClusterOrder> cluster, bool has_agents) {
  thread_count_ = seat.launch.block.count();
  cluster_ = std::move(cluster);
  cluster_->blocks.resize(seat.launch.cluster.count());
  rank_ = seat.rank;
  has_agents_ = has_agents;
  if (seat.launch.member != 0) before_launch_ = launch_.before(seat.launch.member);
}

void BlockOrder::begin(uint32_t block) {
  cluster_->blocks[rank_] = block_ = block;
  now_ = barrier_ = barrier_in_common_ = 0;
  warp_barriers_ = {};
  if (std::exchange(has_fine_order_, false)) {
    forget_threads();
    common_ = {};
    block_releases_ = cluster_->releases = {};
    locks_.clear();
    phases_.clear();
    cluster_->phases.clear();
    agents_.clear();
    heard_ = {};
  }
  if (!has_agents_ && !launch_.has_family()) return;
  has_fine_order_ = true;
  common_.acquired = before_launch_;
  // The stamp 0 then stands for the start of the block, which whoever learns anything of it knows.
  now_ = barrier_ = 1;
}

uint32_t BlockOrder::scopes_of(Scope scope) const {
  return 1U | (scope >= Scope::cluster && cluster_->blocks.size() > 1 ? 2U : 0U) | (scope >= Scope::device ? 4U : 0U);
}

Releases& BlockOrder::releases_in(size_t scope) {
  if (scope == 0) return block_releases_;
  return scope == 1 ? cluster_->releases : launch_.releases;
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
  if (errand_) {
    const bool is_known = errand_->known.knows(earlier.block, earlier.warp, earlier.lane, stamp) ||
                          launch_.knows_whole_grid_of(earlier.block, errand_->known);
    return is_known ? Order::ordered : Order::none;
  }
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
  if (launch_.knows_whole_grid_of(earlier.block, before_launch_)) return Order::ordered;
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
  if (has_agents_) heard_.join(clock);
}

// Lanes that knew the same get the very same tree, which keeps later joins cheap.
void BlockOrder::learn_all(uint32_t warp, LaneMask lanes, const ThreadClock& clock) {
  if (clock.empty()) return;
  if (has_agents_) heard_.join(clock);
  ThreadClock before;
  ThreadClock after = clock;
  for (const uint32_t lane : EachLane(lanes)) {
    if (const ThreadClock& known = known_by(warp, lane).acquired; known != before) {
      after = before = known;
      after.join(clock);
    }
    if (after == before) continue;
    before_learning_();
    knowledge_of(warp, lane).acquired = after;
  }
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
  const EachLane scopes(scopes_of(scope));
  ++now_;
  if (!locks_.empty()) {
    before_learning_();
    locks_.on_fence(warp, lanes, scope, now_);
  }
  for (const uint32_t lane : EachLane(lanes)) {
    for (const uint32_t i : scopes) {
      learn(warp, lane, common_.observed[i]);
      learn(warp, lane, ThreadClock(known_by(warp, lane).observed[i]));
    }
    const ThreadClock released = snapshot(warp, lane_bit(lane));
    Knowledge& own = knowledge_of(warp, lane);
    for (const uint32_t i : scopes) own.released[i] = released;
  }
}

void BlockOrder::on_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) {
  ++now_;
  phases_of(barrier).arriving.released.join(snapshot(warp, lanes));
}

void BlockOrder::on_relaxed_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes) {
  ++now_;
  Phases::Arrivals& arriving = phases_of(barrier).arriving;
  arriving.executed.join(snapshot(warp, lanes));
  arriving.released.join(common_.released[0]);
  for (const uint32_t lane : EachLane(lanes)) arriving.released.join(known_by(warp, lane).released[0]);
}

void BlockOrder::on_phase_complete(uint64_t barrier) {
  Phases& phases = phases_of(barrier);
  phases.completed = std::exchange(phases.arriving, {});
}

void BlockOrder::on_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) {
  const Phases::Arrivals& completed = phases_of(barrier).completed;
  heard_.join(completed.executed);
  learn_all(warp, lanes, completed.released);
}

void BlockOrder::on_relaxed_pass(uint64_t barrier, uint32_t warp, LaneMask lanes) {
  const Phases::Arrivals& completed = phases_of(barrier).completed;
  heard_.join(completed.executed);
  heard_.join(completed.released);
  before_learning_();
  for (const uint32_t lane : EachLane(lanes)) knowledge_of(warp, lane).observed[0].join(completed.released);
}

uint32_t BlockOrder::number_of(uint64_t agent) {
  const auto [entry, is_new] = agents_.try_emplace(agent);
  if (is_new) entry->second = launch_.new_agent(cluster_->blocks[rank_]);
  return entry->second;
}

void BlockOrder::begin_errand(Errand errand, uint32_t warp, LaneMask lanes) {
  ++now_;
  ThreadClock known = snapshot(warp, lanes);
  errand_ = {std::move(known), block_, now_, barrier_};
  block_ = number_of(errand.agent);
  now_ = errand.number;
  barrier_ = 0;
}

void BlockOrder::end_errand() {
  block_ = errand_->block;
  now_ = errand_->now;
  barrier_ = errand_->barrier;
  errand_.reset();
}

void BlockOrder::on_errand_arrives(Errand errand, uint64_t barrier) {
  phases_of(barrier).arriving.released.join(ThreadClock::of_block(number_of(errand.agent), errand.number + 1));
}

void BlockOrder::on_errands_awaited(Errand next, uint32_t warp, LaneMask lanes) {
  if (const auto agent = agents_.find(next.agent); agent != agents_.end())
    learn_all(warp, lanes, ThreadClock::of_block(agent->second, next.number));
}

void BlockOrder::on_proxy_fence(uint32_t warp, LaneMask lanes) {
  ++now_;
  learn_all(warp, lanes, snapshot(warp, lanes).as_fenced_for_agents());
}

// What was written before a launch is there for its agents.
bool BlockOrder::is_fenced_for_agent(const Actor& earlier, Timestamp stamp) const {
  return errand_->known.is_fenced_for_agents(earlier.block, earlier.warp, earlier.lane, stamp) ||
         (launch_.has_family() && launch_.member_of(earlier.block) != launch_.member_of(block_));
}

void BlockOrder::on_child_launch(uint32_t member, uint32_t warp, uint32_t lane) {
  ++now_;
  launch_.on_child_launch(member, snapshot(warp, lane_bit(lane)));
}

void BlockOrder::observe(const AccessSite& site, Address address, uint32_t warp, uint32_t lane, uint32_t scopes) {
  for (const uint32_t scope : EachLane(scopes)) {
    const auto& releases = releases_in(scope).clocks;
    const auto released = releases.find(address);
    if (released == releases.end()) continue;
    if (site.acquires) learn(warp, lane, released->second);
    Knowledge& own = knowledge_of(warp, lane);
    if (ThreadClock observed = own.observed[scope]; observed.join(released->second)) {
      before_learning_();
      own.observed[scope] = std::move(observed);
    }
    if (has_agents_) heard_.join(released->second);
    if (site.purpose == AccessSite::Purpose::ticket) own.counted.join(released->second);
  }
}

// A read-modify-write carries on what was released before it; a store starts anew.
void BlockOrder::publish(const AccessSite& site, Address address, uint32_t warp, uint32_t lane, uint32_t scopes) {
  for (const uint32_t scope : EachLane(scopes)) {
    auto& releases = releases_in(scope).clocks;
    if (site.action == AccessSite::Action::write) releases.erase(address);
    ThreadClock clock = site.releases ? snapshot(warp, lane_bit(lane)) : known_by(warp, lane).released[scope];
    clock.join(common_.released[scope]);
    if (!clock.empty()) releases[address].join(clock);
  }
}

void BlockOrder::on_strong_access(const WarpAccess& access, Address base, bool global) {
  const AccessSite& site = *access.site;
  const uint32_t scopes = scopes_of(global ? site.scope : std::min(site.scope, Scope::cluster));
  if (site.releases) ++now_;
  bool finds_nothing = true;
  for (const uint32_t scope : EachLane(scopes)) finds_nothing &= releases_in(scope).clocks.empty();
  if (finds_nothing && !site.releases && !has_fine_order_) return;
  for (const uint32_t lane : EachLane(access.lanes)) {
    const Address address = base + access.offset_of(lane);
    if (site.action != AccessSite::Action::write) observe(site, address, access.warp, lane, scopes);
    if (site.writes()) publish(site, address, access.warp, lane, scopes);
  }
}

void BlockOrder::on_lock_access(const WarpAccess& access, Address base, bool global) {
  LockHistories& histories = (global ? launch_.releases : cluster_->releases).locks;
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
