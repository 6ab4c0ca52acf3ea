// What happens before what, as the threads of one block know it. PTX ISA, "Memory Consistency Model".
//
// Barriers of the whole block or a whole warp are single stamps. Vector clocks appear only when a kernel uses fences,
// acquire and release, or barriers of some threads.
//
// Three things are more lenient than the PTX model, because working programs rely on them. A fence on one side of a
// barrier pairs with another thread's atomic on the other side. A thread that exits counts as having arrived at the
// later barriers of its block and warp. And an atomic or volatile access needs no fence after the flag that it has
// seen, since it cannot come from a stale cache. An mbarrier also orders its cluster whatever scope it is given.
//
// An agent, such as a bulk copy, counts as a block of its own whose stamps are the numbers of its errands. It knows
// what the thread that started it knew, and a wait is the only way to know of it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "memory/allocation.h"
#include "model/observer.h"
#include "model/warp_access.h"
#include "race/clock.h"
#include "race/launch_order.h"
#include "race/locks.h"

namespace warpgrind::race {

enum class Order : uint8_t {
  none,
  // Both threads held the same lock, but only one of them fenced after taking it.
  half_fenced_lock,
  // The writer fenced and then counted itself done, and the other thread drew its ticket but has no fence of its own.
  unfenced,
  ordered,
};

class BlockOrder {
 public:
  // `before_learning` is called before a thread comes to know more than its barrier stamps tell.
  BlockOrder(LaunchOrder& launch, std::function<void()> before_learning);

  void take_seat(const Seat& seat, std::shared_ptr<ClusterOrder> cluster, bool has_agents);
  const LaunchOrder& launch() const { return launch_; }
  bool is_in_cluster(uint32_t block) const { return std::ranges::count(cluster_->blocks, block) != 0; }

  void begin(uint32_t block);
  // This and the next three are the agent's during an errand.
  uint32_t block() const { return block_; }
  Timestamp now() const { return now_; }
  // Accesses of this block with an earlier stamp are before everything that it does from now on.
  Timestamp barrier() const { return barrier_; }
  // The same within one warp.
  Timestamp warp_barrier(uint32_t warp) const { return errand_ ? 0 : warp_barriers_[warp]; }

  // Whether anything but the stamps above orders accesses.
  bool has_fine_order() const { return has_fine_order_; }
  // By that alone: is the access that `earlier` made at `stamp` before what this lane does now?
  Order fine_order(const Actor& earlier, Timestamp stamp, uint32_t warp, uint32_t lane, bool is_strong) const;

  void on_block_barrier();
  void on_warp_barrier(uint32_t warp, LaneMask lanes);
  void on_fence(uint32_t warp, LaneMask lanes, Scope scope);
  void on_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes);
  void on_phase_complete(uint64_t barrier);
  void on_pass(uint64_t barrier, uint32_t warp, LaneMask lanes);
  void on_relaxed_arrive(uint64_t barrier, uint32_t warp, LaneMask lanes);
  void on_relaxed_pass(uint64_t barrier, uint32_t warp, LaneMask lanes);

  void begin_errand(Errand errand, uint32_t warp, LaneMask lanes);
  void end_errand();
  void on_errand_arrives(Errand errand, uint64_t barrier);
  void on_errands_awaited(Errand next, uint32_t warp, LaneMask lanes);
  void on_proxy_fence(uint32_t warp, LaneMask lanes);
  // During an errand: whether a proxy fence lies between that access and its start.
  bool is_fenced_for_agent(const Actor& earlier, Timestamp stamp) const;
  // Whether any thread of the block has learned that this has happened. Only for a kernel with agents or clusters.
  bool has_heard_of(const Actor& actor, Timestamp stamp) const {
    return heard_.knows(actor.block, actor.warp, actor.lane, stamp);
  }
  void on_child_launch(uint32_t member, uint32_t warp, uint32_t lane);

  // For an atomic or volatile access in a kernel that orders memory. `base` is the address of its object.
  void on_strong_access(const WarpAccess& access, Address base, bool global);

  // These two are for a kernel that both takes and releases locks.
  void on_lock_access(const WarpAccess& access, Address base, bool global);
  void on_other_access(const WarpAccess& access) {
    if (!locks_.empty()) locks_.on_access(access.warp, access.lanes);
  }

  // A thread that has waited on an address or drawn a ticket from it is after the strong accesses to that very address,
  // with no fence: so the last to take a ticket may reset the counter. Only recent observations are remembered.
  void on_observation(const WarpAccess& access, Address base);
  bool has_observed(Address address, uint32_t warp, uint32_t lane) const;

 private:
  struct Observation {
    Address address = 0;
    uint32_t block = 0;
    uint32_t warp = 0;
    LaneMask lanes = 0;
    Timestamp stamp = 0;
  };
  static constexpr size_t observation_bits = 10;
  static size_t place_of(Address address) { return address * 0x9E37'79B9'7F4A'7C15 >> (64 - observation_bits); }

  // The arrays are for the scope of the block, of the cluster, and for any wider one.
  static constexpr size_t scope_count = 3;
  struct Knowledge {
    ThreadClock acquired;
    std::array<ThreadClock, scope_count> observed;  // Through relaxed reads; the next fence acquires it.
    ThreadClock counted;                            // The part of that which came with a ticket.
    std::array<ThreadClock, scope_count> released;  // By the last fence; the next strong write publishes it.

    void join(const Knowledge& other);
  };
  struct RunningErrand {
    ThreadClock known;
    // The block's own, set aside.
    uint32_t block = 0;
    Timestamp now = 0;
    Timestamp barrier = 0;
  };

  // A bit for each of the arrays' places that this scope covers.
  uint32_t scopes_of(Scope scope) const;
  Releases& releases_in(size_t scope);
  Phases& phases_of(uint64_t barrier) { return (barrier < cluster_barrier ? phases_ : cluster_->phases)[barrier]; }
  uint32_t number_of(uint64_t agent);
  void learn_all(uint32_t warp, LaneMask lanes, const ThreadClock& clock);

  const Knowledge& known_by(uint32_t warp, uint32_t lane) const;
  Knowledge& knowledge_of(uint32_t warp, uint32_t lane);
  void learn(uint32_t warp, uint32_t lane, const ThreadClock& clock);
  ThreadClock snapshot(uint32_t warp, LaneMask lanes);
  void observe(const AccessSite& site, Address address, uint32_t warp, uint32_t lane, uint32_t scopes);
  void publish(const AccessSite& site, Address address, uint32_t warp, uint32_t lane, uint32_t scopes);
  void join_lanes(uint32_t warp, LaneMask lanes);
  void forget_threads();

  uint32_t thread_count_ = 0;
  LaunchOrder& launch_;
  std::shared_ptr<ClusterOrder> cluster_;
  uint32_t rank_ = 0;
  bool has_agents_ = false;
  ThreadClock before_launch_;
  std::function<void()> before_learning_;
  uint32_t block_ = 0;
  Timestamp now_ = 0;
  Timestamp barrier_ = 0;
  LaneTimestamps warp_barriers_{};
  bool has_fine_order_ = false;

  // By warp, then by the lane that knows: what barriers of part of a warp have told it of the other lanes.
  std::vector<std::unique_ptr<std::array<LaneTimestamps, warp_size>>> lane_stamps_;
  Knowledge common_;  // Known to every thread.
  Timestamp barrier_in_common_ = 0;
  std::unordered_map<uint32_t, Knowledge> by_thread_;  // Learned since the last block barrier.
  std::vector<Observation> observations_;
  Releases block_releases_;
  HeldLocks locks_;
  std::unordered_map<uint64_t, Phases> phases_;
  std::unordered_map<uint64_t, uint32_t> agents_;
  std::optional<RunningErrand> errand_;
  ThreadClock heard_;
};

}  // namespace warpgrind::race
