// What the blocks of a launch, and those of one cluster, know together of what happens before what.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "memory/allocation.h"
#include "model/family.h"
#include "race/clock.h"
#include "race/locks.h"

namespace warpgrind::race {

// What the threads of a block, a cluster or the whole device have left at each address.
struct Releases {
  std::unordered_map<Address, ThreadClock> clocks;
  LockHistories locks;
};

// Of a barrier that some threads take part in.
struct Phases {
  struct Arrivals {
    ThreadClock released;
    ThreadClock executed;  // Before relaxed arrivals: done, though perhaps not visible.
  };

  Arrivals arriving;
  Arrivals completed;
};

struct ClusterOrder {
  std::vector<uint32_t> blocks{0};  // By rank.
  Releases releases;
  std::unordered_map<uint64_t, Phases> phases;
};

// In records and clocks, agents and whole grids stand where blocks do, with numbers that no block has. But for
// `releases`, it is safe to use from any thread.
class LaunchOrder {
 public:
  explicit LaunchOrder(const Family* family) : family_(family) {}

  Releases releases;  // Guarded by the device, which lets one strong access through at a time.

  uint32_t new_agent(uint32_t block);
  // For an agent, the block that it works for.
  uint32_t block_of(uint32_t actor) const;

  bool has_family() const { return family_ != nullptr; }
  void on_child_launch(uint32_t member, ThreadClock launcher);
  // For a member that is starting.
  ThreadClock before(uint32_t member);
  uint32_t member_of(uint32_t actor) const { return family_->owner_of(block_of(actor)).member; }
  bool knows_whole_grid_of(uint32_t actor, const ThreadClock& clock) const;

 private:
  const ThreadClock& when_complete(uint32_t member);
  ThreadClock with_children(uint32_t member, bool with_tails);

  const Family* family_;
  mutable std::mutex mutex_;
  std::vector<uint32_t> blocks_of_agents_;
  std::map<uint32_t, ThreadClock> starts_;
  std::map<uint32_t, ThreadClock> completions_;
};

}  // namespace warpgrind::race
