#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "cpu/base/addresses.h"
#include "cpu/machine/barriers.h"
#include "cpu/machine/counters.h"
#include "cpu/machine/footprints.h"
#include "cpu/machine/launch_state.h"
#include "cpu/machine/mbarriers.h"
#include "cpu/machine/pending_sums.h"
#include "cpu/machine/repertoire.h"
#include "cpu/machine/step_observer.h"
#include "cpu/machine/target.h"
#include "cpu/machine/warp.h"

namespace warpgrind::cpu {

struct SharedObject {
  MemoryObject object;
  Pages data;
  Definedness definedness;
  uint32_t sure_alignment = 0;  // What a GPU gives it, in whichever order it places the block's variables.
};

class Cluster;

// The state of one resident block. It is plain data between turns, and serves one block of the launch after another.
class Block {
 public:
  struct Turn {
    bool finished = false;
    bool polled = false;   // Some group gave way in a loop that polls.
    bool changed = false;  // Memory changed, or threads exited.
    bool stalled = false;  // It will not move again unless something else changes memory.
  };

  Block(LaunchState& launch, Footprints& footprints, PendingSums& pending_sums, Cluster& cluster, uint32_t rank);

  void start(uint64_t index);
  // Runs until every group has ended, waits, or has given way once.
  Turn run();
  // Hands over what it still holds of footprints and race findings.
  void retire();
  void add_waiters(Deadlock& deadlock) const;

  LaunchState& launch() const { return launch_; }
  uint64_t index() const { return index_; }
  Cluster& cluster() const { return cluster_; }
  uint32_t rank() const { return rank_; }
  Mbarriers& mbarriers() { return mbarriers_; }
  std::byte* pool() const { return pool_.data() + pool_.size(); }
  std::vector<Warp>& warps() { return warps_; }
  PendingSums& pending_sums() { return pending_sums_; }
  Barriers& barriers() { return barriers_; }
  HandedCopies& handed_copies() { return handed_copies_; }
  uint64_t& heap_credit() { return heap_credit_; }
  Counters& counters() { return counters_; }
  uint32_t live_threads() const { return live_threads_; }
  // These take an object's number in a shared address, which may be of another block of the cluster.
  SharedObject* shared_object(uint32_t index) {
    return index < shared_.size() ? shared_[index].get() : remote_object(index);
  }
  Block& owner_of(uint32_t index);
  uint32_t number_at_owner(uint32_t index) const {
    return index < shared_.size() ? index : index % addresses::objects_per_rank;
  }
  // How this block names the same bytes in block `rank`, or nothing where it cannot.
  std::optional<Address> address_in(uint32_t rank, Address address) const;
  // For one of the low 18 bits of an address: the object that holds it or lies nearest, or 0 where there is none.
  Address address_of_place(uint32_t place) const;
  // Null where the launch has no observer.
  BlockObserver* observer() const { return observer_.get(); }

  const std::vector<std::unique_ptr<StepObserver>>& step_observers() const { return step_observers_; }

  CachedTarget& cached_target(const AccessSite& access) { return cache_[access.id & cache_mask_]; }
  // In these three, a null allocation stands for shared memory.
  bool is_watched(const Allocation* allocation, const AccessSite& access) const;
  Touches* footprint(Allocation* allocation, const AccessSite& access);
  void announce(const WarpAccess& access, Allocation* allocation, uint32_t shared_index) {
    if (allocation != nullptr) return observer_->on_global_access({access, *allocation});
    if (shared_index < shared_.size()) return observer_->on_shared_access(access, shared_index);
    observer_->on_remote_access(access, owner_of(shared_index).rank_, number_at_owner(shared_index));
  }

  // Fast stores count as changes without a look at the old bytes. A block that may be waiting has its stores take the
  // plain path, which compares, until one really changes something.
  uint64_t changes() const { return changes_; }
  void note_change() {
    ++changes_;
    comparing_stores_ = false;
  }
  void compare_next_stores() { comparing_stores_ = true; }
  bool is_comparing_stores() const { return comparing_stores_; }

  void note_exit(uint32_t threads) {
    live_threads_ -= threads;
    ++changes_;
  }
  void note_yield(bool polls, bool idle);
  // Notes a gap where a GPU may place the variable so that it lacks this alignment.
  void note_assumed_alignment(uint32_t shared_index, uint32_t alignment, const Site* site);
  // True only the first time for this op.
  bool is_first_fault_at(const Op* op) { return faulted_.insert(op).second; }
  void on_full_barrier();

  // For scripts. Shared memory counts as all defined, until something undefined is stored there.
  void on_recorded_barrier() {
    pool_heap_credit();
    if (observer_) observer_->on_block_barrier();
  }
  void note_unset_shared() { has_unset_shared_ = true; }
  bool has_unset_shared() const { return has_unset_shared_; }

 private:
  SharedObject* remote_object(uint32_t index);
  void prepare_to_interpret();
  void prepare_to_play();
  Turn finish();
  bool run_warps();
  void pool_heap_credit();

  LaunchState& launch_;
  Counters counters_{launch_.program.tallies.size()};
  Footprints& footprints_;
  PendingSums& pending_sums_;
  Cluster& cluster_;
  uint32_t rank_;
  uint64_t changes_ = 0;
  bool comparing_stores_ = false;
  std::vector<CachedTarget> cache_;
  size_t cache_mask_;
  std::unique_ptr<BlockObserver> observer_;
  std::vector<std::unique_ptr<StepObserver>> step_observers_;
  std::set<const Op*> faulted_;
  uint64_t index_ = 0;
  uint32_t live_threads_ = 0;
  Pages pool_;
  std::vector<Warp> warps_;
  std::vector<std::unique_ptr<SharedObject>> shared_;
  std::vector<const MemoryObject*> shared_descriptions_;
  Barriers barriers_{*this};
  HandedCopies handed_copies_;
  Mbarriers mbarriers_;
  uint64_t heap_credit_ = 0;  // See `Heap`.
  Repertoire repertoire_;
  const Script* script_ = nullptr;  // Null while the block is interpreted.
  bool has_unset_shared_ = true;

  bool has_given_way_ = false;  // Since the last recording ended.
  bool yielded_ = false;
  bool polled_ = false;
  bool all_idle_ = true;
  uint32_t idle_turns_ = 0;
};

}  // namespace warpgrind::cpu
