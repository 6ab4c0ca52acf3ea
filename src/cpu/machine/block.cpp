#include "cpu/machine/block.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "cpu/machine/cluster.h"
#include "cpu/machine/collective.h"
#include "cpu/machine/prologue.h"
#include "model/library_code.h"

namespace warpgrind::cpu {
namespace {

constexpr size_t max_cached_targets = 1024;
constexpr uint32_t idle_turns_until_stalled = 3;

uint32_t sure_alignment_of(const MemoryObject& object, std::span<const MemoryObject> all) {
  constexpr uint64_t widest_need = 1024;
  // Its place is the true one.
  if (object.kind == MemoryKind::dynamic_shared) return widest_need;
  uint64_t sizes = widest_need;
  for (const MemoryObject& other : all) sizes |= &other != &object ? other.size : 0;
  return std::max<uint32_t>(object.declared_alignment, sizes & -sizes);
}

Deadlock::Waiters::Reason reason_for(const Group& group) {
  using enum Deadlock::Waiters::Reason;
  if (group.state == Group::State::at_barrier) return block_barrier;
  return group.state == Group::State::at_collective ? warp_barrier : group.reason;
}

}  // namespace

Block::Block(LaunchState& launch, Footprints& footprints, PendingSums& pending_sums, Cluster& cluster, uint32_t rank)
    : launch_(launch),
      footprints_(footprints),
      pending_sums_(pending_sums),
      cluster_(cluster),
      rank_(rank),
      cache_(std::min(max_cached_targets, std::bit_ceil(launch.program.facts.accesses.size()))),
      cache_mask_(cache_.size() - 1),
      observer_(launch.watcher().observers.observe_blocks()),
      pool_(launch.program.pool_bytes) {
  run_prologue(launch.program.launch_prologue, {pool(), pool(), all_lanes}, launch.position());
  if (observer_) observer_->take_seat({launch.launch, &cluster, rank});
  const auto threads = static_cast<uint32_t>(launch.launch.block.count());
  warps_.reserve((threads + warp_size - 1) / warp_size);
  for (uint32_t first = 0; first < threads; first += warp_size) {
    warps_.emplace_back(*this, first / warp_size, lowest_lanes(std::min(warp_size, threads - first)));
  }
  for (const MemoryObject& object : launch.program.shared_objects) {
    SharedObject& shared = *shared_.emplace_back(std::make_unique<SharedObject>());
    shared.object = object;
    shared.sure_alignment = sure_alignment_of(object, launch.program.shared_objects);
    if (object.kind == MemoryKind::dynamic_shared) shared.object.size = launch.launch.dynamic_shared_bytes;
    shared.data = Pages(shared.object.size);
    shared_descriptions_.push_back(&shared.object);
  }
  if (launch.launch.inquiry != nullptr) step_observers_ = launch.options.observe_steps(*this);
}

void Block::start(uint64_t index) {
  index_ = index;
  live_threads_ = launch_.launch.block.count();
  idle_turns_ = 0;
  note_change();
  run_prologue(launch_.program.block_prologue, {pool(), pool(), all_lanes}, launch_.position(index));
  for (Warp& warp : warps_) warp.reset();
  // Only the interpreter can tell a time limit where it is.
  script_ = launch_.is_position_wanted() ? nullptr : repertoire_.choose(*this);
  script_ != nullptr ? prepare_to_play() : prepare_to_interpret();
  if (observer_) observer_->begin_block(launch_.launch.first_block + index, shared_descriptions_);
  for (const auto& observer : step_observers_) observer->begin_block();
}

// A script reads only bytes that it has written.
void Block::prepare_to_play() {
  if (!std::exchange(has_unset_shared_, false)) return;
  for (const auto& shared : shared_) {
    shared->definedness.define({0, shared->object.size});
    shared->definedness.extend_prefix();
  }
}

void Block::prepare_to_interpret() {
  has_unset_shared_ = true;
  for (const auto& shared : shared_) {
    shared->definedness.reset(shared->object.size, Definedness::Threads::one);
    if (is_reserved_shared(shared->object)) shared->definedness.define({0, shared->object.size});
  }
  barriers_.reset();
  handed_copies_.clear();
  mbarriers_.clear();
  for (Warp& warp : warps_) warp.start();
  if (auto recorder = repertoire_.begin_recording(*this)) step_observers_.push_back(std::move(recorder));
}

Block::Turn Block::finish() {
  if (observer_ && live_threads_ != 0) observer_->abandon_block();
  if (observer_) observer_->end_block();
  if (repertoire_.is_recording()) {
    step_observers_.pop_back();
    const bool is_faultless = !launch_.has_faults() && !launch_.has_ended() && !std::exchange(has_given_way_, false);
    repertoire_.end_recording(*this, is_faultless && !(observer_ && observer_->needs_repeated_shared_accesses()));
  }
  pool_heap_credit();
  launch_.on_block_finished(std::exchange(heap_credit_, 0));
  return {.finished = true, .changed = true};
}

bool Block::run_warps() {
  bool ran = false;
  for (Warp& warp : warps_) {
    if (!warp.run()) continue;
    ran = true;
    all_idle_ &= warp.is_idle();
  }
  return ran;
}

Block::Turn Block::run() {
  if (script_ != nullptr) {
    CHECK(script_->performance.play(*this) || launch_.has_ended());
    counters_.add(script_->counters);
    live_threads_ = 0;
    return finish();
  }
  const uint64_t changes_before = changes_;
  if (std::exchange(yielded_, false)) {
    for (Warp& warp : warps_) {
      for (Group& group : warp.groups()) {
        if (group.state == Group::State::yielded) group = {group.op, group.activation, group.lanes};
      }
    }
  }
  polled_ = false;
  all_idle_ = true;
  while (live_threads_ != 0 && !launch_.has_ended()) {
    const bool ran = run_warps();
    if (live_threads_ == 0 || barriers_.release_if_all_arrived() || ran) continue;
    if (yielded_) break;
    // Nothing can run, and nothing outside the block can change that. Carry on where the mistake is plain.
    if (std::ranges::none_of(warps_, [](Warp& warp) { return force_waiting_collective(warp); })) break;
  }
  if (live_threads_ == 0 || launch_.has_ended()) return finish();
  if (observer_) observer_->on_pause();
  const bool changed = changes_ != changes_before;
  idle_turns_ = !changed && all_idle_ ? idle_turns_ + 1 : 0;
  return {.polled = polled_, .changed = changed, .stalled = idle_turns_ >= idle_turns_until_stalled};
}

void Block::note_yield(bool polls, bool idle) {
  yielded_ = has_given_way_ = true;
  polled_ |= polls;
  all_idle_ &= idle;
}

void Block::note_assumed_alignment(uint32_t shared_index, uint32_t alignment, const Site* site) {
  uint32_t& sure = shared_object(shared_index)->sure_alignment;
  if (alignment <= sure) return;
  sure = alignment;
  launch_.watcher().on_gap(GapReason::assumed_alignment, site);
}

SharedObject* Block::remote_object(uint32_t index) {
  const uint32_t rank = (index / addresses::objects_per_rank) - 1;
  const uint32_t number = index % addresses::objects_per_rank;
  const bool exists =
      shared_.size() <= addresses::objects_per_rank && rank < cluster_.size() && number < shared_.size();
  return exists ? cluster_.blocks()[rank]->shared_[number].get() : nullptr;
}

Block& Block::owner_of(uint32_t index) {
  return index < shared_.size() ? *this : *cluster_.blocks()[(index / addresses::objects_per_rank) - 1];
}

std::optional<Address> Block::address_in(uint32_t rank, Address address) const {
  if (shared_.size() > addresses::objects_per_rank) return std::nullopt;
  const uint32_t first = rank == rank_ ? 0 : (rank + 1) * addresses::objects_per_rank;
  return addresses::with_shared_object(address, first + number_at_owner(addresses::shared_object(address)));
}

Address Block::address_of_place(uint32_t place) const {
  const auto distance = [&](const std::unique_ptr<SharedObject>& shared) -> uint64_t {
    const uint64_t begin = addresses::shared_place(shared->object.base);
    return place < begin ? begin - place : std::max(place + 1 - begin, shared->object.size) - shared->object.size;
  };
  if (shared_.empty()) return 0;
  const Address base = (*std::ranges::min_element(shared_, {}, distance))->object.base;
  return base - addresses::shared_place(base) + place;
}

void Block::pool_heap_credit() {
  if (!launch_.heap.has_credit()) return;
  for (Warp& warp : warps_) heap_credit_ += std::exchange(warp.heap_credit(), 0);
}

void Block::on_full_barrier() {
  on_recorded_barrier();
  for (const auto& observer : step_observers_) observer->on_full_barrier();
  for (const auto& shared : shared_) shared->definedness.extend_prefix();
}

bool Block::is_watched(const Allocation* allocation, const AccessSite& access) const {
  return observer_ && (allocation == nullptr || launch_.is_observed(*allocation, access));
}

Touches* Block::footprint(Allocation* allocation, const AccessSite& access) {
  if (allocation == nullptr || allocation->kind == MemoryKind::parameter) return nullptr;
  return &footprints_.touches_for(*allocation, access, launch_.bitmaps);
}

void Block::retire() {
  for (CachedTarget& cached : cache_) cached.flush();
  if (observer_ && live_threads_ != 0) {
    observer_->abandon_block();
    observer_->end_block();
  }
  observer_.reset();
}

void Block::add_waiters(Deadlock& deadlock) const {
  for (const Warp& warp : warps_) {
    for (const Group& group : warp.groups()) {
      const Site* place = group.state == Group::State::yielded ? group.loop : group.op->details->site;
      const Threads threads{warp.full_site(place, *group.activation), index_,
                            warp.index() * warp_size + first_lane(group.lanes), lane_count(group.lanes)};
      Deadlock::Waiters found{reason_for(group), threads};
      if (group.mbarrier != 0) {
        found.mbarrier = mbarriers_.describe(group.mbarrier, *shared_[addresses::shared_object(group.mbarrier)]);
        const bool is_miscounted = found.mbarrier.expected_bytes != found.mbarrier.arrived_bytes;
        found.reason = is_miscounted ? Deadlock::Waiters::Reason::byte_count : Deadlock::Waiters::Reason::mbarrier;
      }
      const auto same = std::ranges::find(deadlock.waiters, threads.site,
                                          [](const Deadlock::Waiters& waiters) { return waiters.threads.site; });
      if (same == deadlock.waiters.end()) {
        deadlock.waiters.push_back(found);
      } else {
        const uint64_t count = same->threads.count + threads.count;
        if (found.reason < same->reason) *same = found;
        same->threads.count = count;
      }
    }
  }
}

}  // namespace warpgrind::cpu
